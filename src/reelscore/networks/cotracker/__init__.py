"""CoTracker2, slid over a video one window at a time, so that memory does not grow with it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from reelscore.networks import pixels
from reelscore.networks.checkpoint import load_strictly, read_tensors
from reelscore.networks.cotracker.encoder import STRIDE
from reelscore.networks.cotracker.model import HEIGHT, HOP, WIDTH, WINDOW, Estimate, Model, look_up
from reelscore.networks.finite import finite
from reelscore.networks.profiles.tracking import Points
from reelscore.networks.runtime import Runtime
from reelscore.video.frames import Frames


class CoTracker:
    def __init__(self, weights: Sequence[Path], runtime: Runtime) -> None:
        with torch.device("meta"):
            model = Model()
        tensors = read_tensors(weights[0], "model")
        self._model = runtime.prepare(load_strictly(model, tensors, weights[0]))
        self._runtime = runtime

    def trail(self, starts: Points) -> "_Trail":
        return _Trail(self._model, self._runtime, starts)


class _Trail:
    def __init__(self, model: Model, runtime: Runtime, starts: Points) -> None:
        self._model, self._runtime = model, runtime
        self._starts = runtime.tensor(starts / STRIDE)[None]
        self._guess = Estimate.at_rest(self._starts)
        self._looks: Tensor | None = None
        self._maps: list[Tensor] = []
        self._known = 0

    def follow(self, frames: Frames) -> None:
        with self._runtime.inference():
            for frame in frames:
                picture = pixels.as_float(self._runtime.tensor(frame[None]))
                picture = F.interpolate(picture, (HEIGHT, WIDTH), None, "bilinear", True)
                self._maps.append(self._model.fnet(2 * (picture / 255) - 1).float())
                if len(self._maps) == WINDOW:
                    self._guess = self._estimate().shifted()
                    self._maps, self._known = self._maps[HOP:], WINDOW - HOP

    def ends(self) -> Points | None:
        with self._runtime.inference():
            # A window is only run for frames that the one before it did not hold.
            last = self._estimate() if len(self._maps) > self._known else self._guess
            positions = last.positions[len(self._maps) - 1] * STRIDE
        return np.asarray(finite(positions).cpu())

    def _estimate(self) -> Estimate:
        if self._looks is None:
            self._looks = look_up(self._maps[0], self._starts)
        maps = torch.cat(self._maps + self._maps[-1:] * (WINDOW - len(self._maps)))
        estimate: Estimate = self._model(maps, self._looks, self._guess, self._known)
        return estimate
