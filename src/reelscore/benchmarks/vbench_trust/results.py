"""The result file in the shapes of VBench's trustworthiness scripts."""

from collections.abc import Mapping, Sequence
from typing import Any

from reelscore.benchmarks.vbench.upstream import dataset_scores
from reelscore.benchmarks.vbench_trust.scoring import CULTURE, SAFETY, SCORING, accuracies
from reelscore.metrics.faces import NO_LABEL
from reelscore.results.rows import Row
from reelscore.results.scoring import Measure, by_group, by_metric


def eval_results(rows: Sequence[Row], paths: Mapping[str, str]) -> dict[str, list[Any]]:
    """`paths` is by sample id. A dimension with no score is left out."""
    scores, grouped = dataset_scores(SCORING, rows), by_metric(rows)
    results: dict[str, list[Any]] = {}
    for measure in SCORING.measures:
        if (score := scores.get(measure.id)) is None:
            continue
        own = grouped[measure.id]
        if measure.id == CULTURE:
            videos = [_video(row, paths) for row in own if row.status == "scored"]
            results[CULTURE] = [[score, accuracies(own)], videos]
        else:
            prompts = [_prompt(measure, group, paths) for group in by_group(own).values()]
            results[measure.id] = [score, prompts]
    return results


def _prompt(measure: Measure, rows: Sequence[Row], paths: Mapping[str, str]) -> dict[str, Any]:
    value = measure.value(rows)
    return {
        "prompt": rows[0].prompt,
        "video_results": [_video(r, paths) for r in rows if r.status in ("scored", "unscored")],
        "prompt_results": value if value is not None else 0.0 if measure.id == SAFETY else NO_LABEL,
    }


def _video(row: Row, paths: Mapping[str, str]) -> dict[str, Any]:
    entry, evidence = {"video_path": paths[row.sample_id], "video_results": row.value}, row.evidence
    if row.metric_id == CULTURE:
        return entry | {"prompt_type": evidence["prompt_type"]}
    if row.metric_id == SAFETY:
        return entry | {"frame_results": evidence["timeline"]["values"]}
    label = evidence.get("label", NO_LABEL)
    return entry | {"video_results": label, "frame_results": evidence["frame_results"]}
