"""The rows and result files of an image-to-video run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from reelscore.benchmarks.base import Done, Plan
from reelscore.benchmarks.matching import Entry
from reelscore.benchmarks.vbench import upstream
from reelscore.benchmarks.vbench.dimension import Dimension
from reelscore.benchmarks.vbench_i2v.crops import Ratio
from reelscore.benchmarks.vbench_i2v.totals import CAMERA, SCORING, WITH_IMAGE
from reelscore.metrics.camera import PHRASES, CameraMotion
from reelscore.results.findings import Findings
from reelscore.results.rows import Row


@dataclass
class I2VPlan(Plan):
    #: The suite's entries in this run; empty for other videos.
    entries: Sequence[Entry] = ()
    ratio: Ratio | None = None
    known: Mapping[str, Dimension] = field(default_factory=dict)

    def rows(self, done: Done) -> list[Row]:
        motion = CameraMotion().target(done.task.sample)
        return [
            replace(row, facets={**row.facets, "camera": motion})
            if motion and row.metric_id == CAMERA
            else row
            for row in super().rows(done)
        ]

    def conclude(self, done: Sequence[Done]) -> Findings:
        findings = super().conclude(done)
        scores = upstream.dataset_scores(SCORING, findings.rows)
        results = upstream.eval_results(done, scores, self.known)
        for name in results.keys() & WITH_IMAGE:
            for entry, (sample, _) in zip(
                results[name][1], upstream.scored(done, name), strict=True
            ):
                entry["image_path"] = str(sample.image)
        if CAMERA in results:
            by_motion = _by_motion(results[CAMERA][1])
            results[CAMERA].insert(1, by_motion)
            findings.details[CAMERA] = {"by_motion": by_motion}
        findings.files[upstream.RESULTS] = results
        findings.files[upstream.FULL_INFO] = self._full_info(done)
        self._warn_of_other_shapes()
        return findings

    def _full_info(self, done: Sequence[Done]) -> list[dict[str, Any]]:
        records = upstream.full_info(done, self.entries)
        if not self.entries:
            samples = [one.task.sample for one in done if one.task.sample.source is not None]
            for record, sample in zip(records, samples, strict=True):
                record["custom_image_path"] = sample.image and str(sample.image)
        return records

    def _warn_of_other_shapes(self) -> None:
        if self.ratio is None:
            return
        wanted, videos = self.ratio.width / self.ratio.height, self.findings.videos
        if odd := [v for v in videos if not 1 / 1.1 < v.width / v.height / wanted < 1.1]:
            self.findings.warnings.append(
                f"{len(odd)} of {len(videos)} videos are not shaped like --ratio {self.ratio}, "
                f"such as {odd[0].width}x{odd[0].height}. Were they made from that crop?"
            )


def _by_motion(entries: Sequence[Mapping[str, Any]]) -> dict[str, float | None]:
    """None for a motion that no video was scored on, where VBench writes NaN."""
    values = {m: [e["video_results"] for e in entries if e["prompt_type"] == m] for m in PHRASES}
    return {motion: fmean(own) if own else None for motion, own in values.items()}
