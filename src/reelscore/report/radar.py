"""The geometry of a radar chart. The template draws it."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reelscore.report.wording import label
from reelscore.results.comparison import Comparison

Point = tuple[float, float]

RADIUS = 170
# The centre is no score, so that a run that is lowest everywhere still has a shape.
_HUB = 0.25
# Stretching each axis from the worst run to the best would make noise look like a gulf.
_NARROWEST_RANGE = 0.1


@dataclass(frozen=True)
class Axis:
    lines: list[str]
    low: float
    high: float
    angle: float

    def at(self, reach: float) -> Point:
        """The point at this share of the radius."""
        x, y = math.sin(self.angle), -math.cos(self.angle)
        return round(RADIUS * reach * x, 1), round(RADIUS * reach * y, 1)

    def place(self, score: float) -> Point:
        return self.at(_HUB + (1 - _HUB) * (score - self.low) / (self.high - self.low))

    @property
    def anchor(self) -> str:
        x, _ = self.at(1)
        return "middle" if abs(x) < 1 else "start" if x > 0 else "end"

    @property
    def caption(self) -> Point:
        """Where the first line goes, so that the lines and the range clear the chart."""
        x, y = self.at(1.07)
        height = 14 * len(self.lines)
        return x, round(y - height / 2 + (height / 2 + 4) * (y / RADIUS) ** 3, 1)


@dataclass(frozen=True)
class Radar:
    axes: list[Axis]
    rings: list[list[Point]]
    shapes: dict[str, list[Point]]

    @property
    def depth(self) -> float:
        """How far below the centre the last caption ends."""
        return max(axis.caption[1] + 14 * len(axis.lines) for axis in self.axes) + 14


def radar(comparison: Comparison, metric_ids: Sequence[str]) -> Radar | None:
    """A chart of those metrics that every run has."""
    runs, scores = comparison.runs, comparison.scores
    shared = {key: scores[key] for key in metric_ids if len(scores[key]) == len(runs)}
    noise = {e.metric_id: e.ci95[1] - e.ci95[0] for e in comparison.comparisons if e.ci95}
    if len(shared) < 3:
        return None
    axes = [
        Axis(
            textwrap.wrap(label(key), 20),
            *_range(by_run, noise.get(key, 0)),
            2 * math.pi * index / len(shared),
        )
        for index, (key, by_run) in enumerate(shared.items())
    ]
    rings = [[axis.at(_HUB + (1 - _HUB) * step / 3) for axis in axes] for step in range(4)]
    shapes = {
        run: [axis.place(by_run[run]) for axis, by_run in zip(axes, shared.values(), strict=True)]
        for run in runs
    }
    return Radar(axes, rings, shapes)


def _range(scores: Mapping[str, float], noise: float) -> tuple[float, float]:
    """Round limits around the scores, at least twice as far apart as an interval is wide."""
    width = min(max(_NARROWEST_RANGE, 2 * noise), 1)
    lowest, highest = min(scores.values()), max(scores.values())
    centred = max(min((lowest + highest - width) / 2, 1 - width), 0)
    low = math.floor(20 * min(lowest, centred) + 1e-9) / 20
    return low, math.ceil(20 * max(highest, low + width) - 1e-9) / 20
