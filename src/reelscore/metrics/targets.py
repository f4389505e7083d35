"""What a sample says should be seen, and metrics that look for it."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from reelscore.inputs.sample import Sample
from reelscore.metrics.base import Metric
from reelscore.results.rows import Record

T = TypeVar("T")


class NoTarget(Exception):
    """The sample does not say what to look for, in words that the metric can use."""


@dataclass(frozen=True)
class TargetMetric(Metric, Generic[T]):
    """A metric that looks for something. Without a usable target a video is unscored."""

    @abstractmethod
    def target(self, sample: Sample) -> T:
        """What to look for, as JSON. Raises NoTarget."""

    def inputs(self, sample: Sample) -> Mapping[str, Any]:
        return {} if self.check(sample) else {"target": self.target(sample)}

    def check(self, sample: Sample) -> Record | None:
        try:
            self.target(sample)
        except NoTarget as problem:
            return Record.unscored(str(problem))
        return None


def given(sample: Sample, column: str) -> str:
    """A target in lower case with single spaces; empty if there is none."""
    value = sample.targets.get(column)
    parts = value if isinstance(value, list | tuple) else [value]
    return " ".join(" and ".join(str(part) for part in parts if part).lower().split())


def required(sample: Sample, column: str, example: str) -> str:
    if text := given(sample, column):
        return text
    raise NoTarget(f'no target: add the manifest column `{column}`, such as "{example}"')
