"""Temporal flickering: how little the pixels change from one frame to the next."""

from dataclasses import dataclass

import cv2
import numpy as np

from reelscore.metrics.base import Context, Fold, Metric
from reelscore.metrics.consistency import ONE_FRAME
from reelscore.results.rows import Record, timeline
from reelscore.video.frames import Chunk, Frames


def closeness(frame: Frames, other: Frames) -> float:
    """1 minus the mean absolute difference of two frames, as a share of 255."""
    return 1 - cv2.norm(frame, other, cv2.NORM_L1) / frame.size / 255


@dataclass(frozen=True)
class Flickering(Metric):
    id = "temporal_flickering"

    def start(self, context: Context) -> Fold | Record:
        return _Fold() if context.video.frames > 1 else Record.unscored(ONE_FRAME)


class _Fold(Fold):
    def __init__(self) -> None:
        self._previous: Frames | None = None
        self._terms: list[float] = []

    def update(self, chunk: Chunk) -> None:
        for frame in chunk.pixels:
            if self._previous is not None:
                self._terms.append(closeness(frame, self._previous))
            self._previous = frame

    def finish(self) -> Record:
        steps = timeline(range(1, len(self._terms) + 1), self._terms)
        return Record.scored(float(np.mean(self._terms)), timeline=steps)
