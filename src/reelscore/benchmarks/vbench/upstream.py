"""VBench's own two result files, which its scripts and its leaderboard read."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from reelscore.benchmarks.base import Done
from reelscore.benchmarks.matching import Entry
from reelscore.benchmarks.vbench.dimension import Dimension
from reelscore.inputs.sample import Sample
from reelscore.results.rows import Record, Row
from reelscore.results.scoring import Scoring, by_metric

RESULTS = "upstream/results_eval_results.json"
FULL_INFO = "upstream/results_full_info.json"


def video_path(sample: Sample) -> str:
    return str(sample.source) if isinstance(sample.source, Path) else sample.id


def scored(done: Sequence[Done], metric_id: str) -> Iterator[tuple[Sample, Record]]:
    for one in done:
        if (record := one.records.get(metric_id)) and record.status == "scored":
            yield one.task.sample, record


def dataset_scores(scoring: Scoring, rows: Sequence[Row]) -> dict[str, float]:
    """A dimension with no score is left out: VBench's files have no way to say so."""
    grouped = by_metric(rows)
    values = {
        measure.id: measure.value(grouped.get(measure.id, [])) for measure in scoring.measures
    }
    return {name: value for name, value in values.items() if value is not None}


def eval_results(
    done: Sequence[Done], scores: Mapping[str, float], dimensions: Mapping[str, Dimension]
) -> dict[str, list[Any]]:
    return {
        name: [
            score,
            [
                {"video_path": video_path(sample)} | dimensions[name].entry(record)
                for sample, record in scored(done, name)
            ],
        ]
        for name, score in scores.items()
    }


def full_info(done: Sequence[Done], entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """The suite's records, each with its videos; with no entries, a record for each video."""
    present = [one.task for one in done if one.task.sample.source is not None]
    if not entries:
        return [
            {
                "prompt_en": task.sample.prompt,
                "dimension": [metric.id for metric in task.metrics],
                "video_list": [video_path(task.sample)],
            }
            for task in present
        ]
    paths = defaultdict(list)
    for task in present:
        for metric in task.metrics:
            paths[task.sample.prompt, metric.id].append(video_path(task.sample))
    return [{**e.record, "video_list": paths[e.prompt, e.dimensions[0]]} for e in entries]
