"""The seven quality dimensions."""

from typing import Any

from reelscore.benchmarks.vbench.dimension import Dimension, plain_entry
from reelscore.metrics.aesthetic import AestheticQuality
from reelscore.metrics.consistency import Consistency
from reelscore.metrics.flicker import Flickering
from reelscore.results.rows import Record


def _background_entry(record: Record) -> dict[str, Any]:
    sums = {"video_sim": (record.value or 0) * record.weight, "cnt_per_video": round(record.weight)}
    return plain_entry(record) | sums


DIMENSIONS = (
    Dimension("subject_consistency", lambda _: Consistency("subject")),
    Dimension("background_consistency", lambda _: Consistency("background"), _background_entry),
    Dimension("temporal_flickering", lambda _: Flickering()),
    Dimension("aesthetic_quality", lambda _: AestheticQuality()),
)
