"""The geometry of a radar chart. The template draws it."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reelscore.report.wording import label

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


def radar(runs: Sequence[str], scores: Mapping[str, Mapping[str, float]]) -> Radar | None:
    """A chart of `scores`, by metric and run, with the metrics that every run has."""
    shared = {key: by_run for key, by_run in scores.items() if len(by_run) == len(runs)}
    if len(shared) < 3:
        return None
    axes = [
        Axis(textwrap.wrap(label(key), 20), *_range(by_run), 2 * math.pi * index / len(shared))
        for index, (key, by_run) in enumerate(shared.items())
    ]
    rings = [[axis.at(_HUB + (1 - _HUB) * step / 3) for axis in axes] for step in range(4)]
    shapes = {
        run: [axis.place(by_run[run]) for axis, by_run in zip(axes, shared.values(), strict=True)]
        for run in runs
    }
    return Radar(axes, rings, shapes)


def _range(scores: Mapping[str, float]) -> tuple[float, float]:
    """Round limits around the scores."""
    high = math.ceil(max(scores.values()) * 20 - 1e-9) / 20
    low = min(math.floor(min(scores.values()) * 20) / 20, high - _NARROWEST_RANGE)
    return (0.0, _NARROWEST_RANGE) if low < 0 <= min(scores.values()) else (low, high)
