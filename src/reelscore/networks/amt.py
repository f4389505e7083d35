"""AMT-S as VBench runs it: frames at their own size, never scaled down."""

from collections.abc import Sequence
from pathlib import Path

from torch import Tensor

from reelscore.networks.amt_model import RENAMES, STRIDE, AmtModel
from reelscore.networks.checkpoint import load_strictly, read_tensors, renamed
from reelscore.networks.correlation import pad_to_multiple, pairs_at_once, unpad
from reelscore.networks.pixels import as_float
from reelscore.networks.runtime import Runtime
from reelscore.video.frames import Frames


class Amt:
    def __init__(self, weights: Sequence[Path], runtime: Runtime) -> None:
        (path,) = weights
        tensors = renamed(read_tensors(path, "state_dict"), RENAMES)
        self._model = runtime.prepare(load_strictly(AmtModel(), tensors, path))
        self._runtime = runtime

    def between(self, earlier: Frames, later: Frames) -> Frames:
        size = pairs_at_once(earlier.shape[1], earlier.shape[2], self._runtime.device)
        return self._runtime.batched(self._between, earlier, later, size=size)

    def _between(self, earlier: Tensor, later: Tensor) -> Tensor:
        ends = (pad_to_multiple(as_float(frames) / 255, STRIDE) for frames in (earlier, later))
        middle = unpad(self._model(*ends).permute(0, 2, 3, 1), *earlier.shape[1:3])
        if middle.sum().isnan():  # As bytes it would pass for a black frame.
            raise FloatingPointError("AMT gave NaN; check its weights and --precision")
        # Truncated, not rounded: VBench's scores include the half level that this loses.
        return (middle * 255).byte()
