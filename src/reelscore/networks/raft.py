"""RAFT as VBench runs it: frames at their own size, 20 iterations."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from reelscore.networks.checkpoint import load_strictly, read_tensors, renamed
from reelscore.networks.correlation import pad_to_multiple, pairs_at_once, unpad
from reelscore.networks.pixels import as_float
from reelscore.networks.raft_model import RENAMES, STRIDE, RaftModel
from reelscore.networks.runtime import Runtime
from reelscore.video.frames import Floats, Frames


class Raft:
    def __init__(self, weights: Sequence[Path], runtime: Runtime) -> None:
        (path,) = weights
        model = load_strictly(RaftModel(), renamed(read_tensors(path), RENAMES), path)
        model.regroup()
        self._model, self._runtime = runtime.prepare(model), runtime

    def follow(self, *, for_peaks: bool = False) -> "_Track":
        return _Track(self._model, self._runtime, padded=for_peaks)


class _Track:
    """Keeps the last frame's features, which serve the next pair too."""

    def __init__(self, model: RaftModel, runtime: Runtime, padded: bool) -> None:
        self._model, self._runtime, self._padded = model, runtime, padded
        self._last: tuple[Tensor, Tensor] | None = None

    def advance(self, frames: Frames) -> Floats:
        size = pairs_at_once(frames.shape[1], frames.shape[2], self._runtime.device)
        return self._runtime.batched(self._advance, frames, size=size)

    def _advance(self, frames: Tensor) -> Tensor:
        images = pad_to_multiple(2 * (as_float(frames) / 255) - 1, STRIDE)
        features = self._model.fnet(images)
        if self._last is not None:
            images = torch.cat([self._last[0], images])
            features = torch.cat([self._last[1], features])
        if len(images) > 1:
            flows: Tensor = self._model(images[:-1], features[:-1], features[1:])
        else:
            flows = images.new_empty(0, *images.shape[2:], 2)
        # Only now: a batch that runs out of memory is tried again from the same state.
        self._last = images[-1:].clone(), features[-1:].clone()
        return flows if self._padded else unpad(flows, *frames.shape[1:3])
