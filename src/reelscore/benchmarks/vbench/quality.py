"""The seven quality dimensions."""

from typing import Any

from reelscore.benchmarks.vbench.dimension import Dimension, plain_entry, yes_or_no_entry
from reelscore.metrics.aesthetic import AestheticQuality
from reelscore.metrics.consistency import Consistency
from reelscore.metrics.dynamic import DynamicDegree
from reelscore.metrics.flicker import Flickering
from reelscore.metrics.imaging import ImagingQuality
from reelscore.metrics.smoothness import MotionSmoothness
from reelscore.results.rows import Record


def _background_entry(record: Record) -> dict[str, Any]:
    sums = {"video_sim": (record.value or 0) * record.weight, "cnt_per_video": round(record.weight)}
    return plain_entry(record) | sums


def _imaging_entry(record: Record) -> dict[str, Any]:
    return {"video_results": (record.value or 0) * 100}


DIMENSIONS = (
    Dimension("subject_consistency", lambda _: Consistency("subject")),
    Dimension("background_consistency", lambda _: Consistency("background"), _background_entry),
    Dimension("temporal_flickering", lambda _: Flickering()),
    Dimension("motion_smoothness", lambda _: MotionSmoothness()),
    Dimension("dynamic_degree", lambda _: DynamicDegree(), yes_or_no_entry),
    Dimension("aesthetic_quality", lambda _: AestheticQuality()),
    Dimension(
        "imaging_quality",
        lambda request: ImagingQuality(request.options.imaging_mode),
        _imaging_entry,
    ),
)
