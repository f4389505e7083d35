"""Visual evidence: what vision models measure in a video, as hints for a judge.

Each module is a metric of its own, so it is cached apart from the judge and fails alone. A scored
record's evidence has the `hint`, one line of text, beside the measurements that it sums up.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from reelscore.metrics.base import Metric
from reelscore.metrics.evidence.detection import Detection
from reelscore.metrics.evidence.flow import Flow
from reelscore.metrics.evidence.similarity import Similarity
from reelscore.metrics.evidence.tracking import Tracking
from reelscore.results.rows import Record

#: For a judged metric's `needs`.
EVIDENCE: tuple[Metric, ...] = (Detection(), Tracking(), Flow(), Similarity())

Records = Mapping[str, Record]

_PREFACE = (
    "Automatic measurements of the generated video follow. They come from imperfect vision models "
    "and are only hints: where one conflicts with what you see, go by what you see."
)


def hints(records: Records) -> str:
    """The text for the judge. Modules without a result are left out; if all are, it is empty."""
    lines = [
        f"- {name.capitalize()}: {record.evidence['hint']}"
        for name, record in _modules(records).items()
        if record.status == "scored"
    ]
    return "\n".join([_PREFACE, *lines]) if lines else ""


def kept(records: Records) -> dict[str, dict[str, Any]]:
    """For a video's evidence: each module's measurements, or why it has none."""
    return {
        name: {"status": record.status, "reason": record.reason, **record.evidence}
        for name, record in _modules(records).items()
    }


def failures(videos: Iterable[Records]) -> list[str]:
    """A warning for each module that failed on some of a run's videos."""
    reasons: dict[str, Counter[str | None]] = {}
    for records in videos:
        for name, record in _modules(records).items():
            if record.status == "failed":
                reasons.setdefault(name, Counter())[record.reason] += 1
    return [
        f"Videos judged without the {name} evidence: {counts.total()}. "
        f"The usual cause: {counts.most_common(1)[0][0]}"
        for name, counts in reasons.items()
    ]


def _modules(records: Records) -> dict[str, Record]:
    present = (module.id for module in EVIDENCE if module.id in records)
    return {key.removeprefix("evidence_"): records[key] for key in present}
