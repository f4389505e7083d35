"""Aesthetic quality: the mean rating of a video's frames."""

from dataclasses import dataclass

import numpy as np

from reelscore.metrics.base import Context, Fold, Metric
from reelscore.networks.profiles.frames import AESTHETIC_RATER, AestheticRater
from reelscore.results.rows import Record, timeline
from reelscore.video.frames import Chunk


@dataclass(frozen=True)
class AestheticQuality(Metric):
    id = "aesthetic_quality"
    roles = (AESTHETIC_RATER,)

    def start(self, context: Context) -> Fold:
        return _Fold(context.networks.get(AESTHETIC_RATER))


class _Fold(Fold):
    def __init__(self, rater: AestheticRater) -> None:
        self._rater = rater
        self._ratings: list[float] = []

    def update(self, chunk: Chunk) -> None:
        self._ratings += (self._rater.rate(chunk.pixels) / 10).tolist()

    def finish(self) -> Record:
        frames = timeline(range(len(self._ratings)), self._ratings)
        return Record.scored(float(np.mean(self._ratings)), timeline=frames)
