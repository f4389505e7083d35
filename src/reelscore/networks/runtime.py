"""Where and how networks run."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from reelscore.errors import UsageError
from reelscore.networks.allocator import keep_freed_memory
from reelscore.networks.kernels import Kernels

M = TypeVar("M", bound=nn.Module)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    precision: str = "float32"

    @classmethod
    def choose(cls, device: str = "auto", precision: str = "float32") -> Self:
        """`auto` is CUDA, else MPS, else the CPU."""
        present = ["cpu"]
        if torch.backends.mps.is_available():
            present.insert(0, "mps")
        if gpus := torch.cuda.device_count():
            present = ["cuda", *(f"cuda:{index}" for index in range(gpus)), *present]
        if device != "auto" and device not in present:
            raise UsageError(f"There is no device {device!r} here. Use {' or '.join(present)}.")
        runtime = cls(torch.device(present[0] if device == "auto" else device), precision)
        if precision == "int8" and runtime.device.type != "cpu":
            raise UsageError("--precision int8 is for CPUs. Use float16, or add --device cpu.")
        if not runtime._kernels.native:
            log.warning("This CPU has no %s instructions: float32 would be faster.", precision)
        if runtime.device.type == "cpu":
            keep_freed_memory()
        return runtime

    @cached_property
    def _kernels(self) -> Kernels:
        return Kernels(self.device, self.precision)

    def prepare(self, module: M) -> M:
        """Ready a module, once its weights are in, for inference on the device."""
        return module.eval().requires_grad_(False).to(self.device)

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(self.device)

    @contextmanager
    def inference(self) -> Iterator[None]:
        """No gradients, and the chosen precision whatever a surrounding training loop has set."""
        matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
        cuda = self.device.type == "cuda"
        if cuda:
            before = matmul.allow_tf32, cudnn.allow_tf32
            matmul.allow_tf32 = cudnn.allow_tf32 = False
        try:
            with (
                torch.inference_mode(),
                torch.autocast(self.device.type, enabled=False),
                self._kernels.active(),
            ):
                yield
        finally:
            if cuda:
                matmul.allow_tf32, cudnn.allow_tf32 = before

    def batched(
        self, compute: Callable[..., Tensor], *arrays: NDArray[Any], size: int | None = None
    ) -> NDArray[Any]:
        """`compute` over slices of the arrays' first axis, as tensors on the device.

        Out of memory halves the slice and tries again.
        """
        size = size or (64 if self.device.type == "cuda" else 8)
        outputs, start = [], 0
        with self.inference():
            while start < len(arrays[0]):
                slices = [array[start : start + size] for array in arrays]
                try:
                    output = compute(*map(self.tensor, slices))
                except (RuntimeError, MemoryError) as error:
                    if len(slices[0]) == 1 or not out_of_memory(error):
                        raise
                    size = len(slices[0]) // 2
                    continue
                outputs.append((output.float() if output.is_floating_point() else output).cpu())
                start += size
            return torch.cat(outputs).numpy()


def out_of_memory(error: Exception) -> bool:
    """CUDA has a class for it; the CPU and MPS allocators only have words."""
    words = ("out of memory", "can't allocate memory", "not enough memory")
    known = isinstance(error, MemoryError | torch.cuda.OutOfMemoryError)
    return known or any(word in str(error).lower() for word in words)
