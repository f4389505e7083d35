"""From a sample's targets to names that a detector can give."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Generic, TypeVar

from reelscore.inputs.sample import Sample
from reelscore.metrics.base import Metric
from reelscore.networks.profiles.objects import COCO_OBJECTS
from reelscore.results.rows import Record

T = TypeVar("T")

_OTHER_NAMES = {
    "person": ("man", "men", "woman", "women", "boy", "girl", "child", "children", "people"),
    "airplane": ("aeroplane", "plane"),
    "bicycle": ("bike",),
    "cat": ("kitten",),
    "cell phone": ("cellphone", "mobile phone", "phone", "smartphone"),
    "couch": ("sofa",),
    "dining table": ("table",),
    "dog": ("puppy", "puppies"),
    "donut": ("doughnut",),
    "hair drier": ("hair dryer", "hairdryer"),
    "hot dog": ("hotdog",),
    "knife": ("knives",),
    "motorcycle": ("motorbike",),
    "refrigerator": ("fridge",),
    "remote": ("remote control",),
    "sports ball": ("ball",),
    "tv": ("television",),
}
_LABELS = {name: label for label in COCO_OBJECTS for name in (label, *_OTHER_NAMES.get(label, ()))}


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


def label_for(name: str) -> str | None:
    """The detectors' label for "cat", "a cat", "cats" or "kitten"."""
    name = re.sub(r"^(a|an|the) ", "", name.replace("_", " ").strip(" ."))
    forms = name, name.removesuffix("s"), name.removesuffix("es")
    return next((_LABELS[form] for form in forms if form in _LABELS), None)


def known_label(name: str, column: str) -> str:
    """As `label_for`, but refuses an object that would score 0 however well it is shown."""
    if label := label_for(name):
        return label
    nearest = ", ".join(get_close_matches(name, COCO_OBJECTS, n=3, cutoff=0))
    raise NoTarget(
        f'`{column}` "{name}" is not among the 80 COCO objects that the detector names; '
        f"nearest in spelling: {nearest}"
    )
