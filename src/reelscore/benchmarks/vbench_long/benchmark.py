"""The `vbench-long` benchmark: the plan of `vbench`, with each metric taken over clips."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from reelscore.assets.asset import Asset
from reelscore.benchmarks.base import Benchmark, Done, Plan, Request, Task
from reelscore.benchmarks.matching import Entry
from reelscore.benchmarks.vbench.benchmark import BENCHMARK as WHOLE
from reelscore.benchmarks.vbench.benchmark import FLICKERING
from reelscore.benchmarks.vbench.upstream import FULL_INFO, RESULTS, dataset_scores, scored
from reelscore.benchmarks.vbench_long import upstream
from reelscore.benchmarks.vbench_long.recipe import FUSED, STATIC_CLIPS, Recipe
from reelscore.benchmarks.vbench_long.totals import SCORING
from reelscore.metrics.long.over_clips import mean_of
from reelscore.results.findings import Findings
from reelscore.results.rows import Record, Row

SUBJECT = "subject_consistency"
ENOUGH = f"its prompt already has {STATIC_CLIPS} static clips"


class VBenchLong(Benchmark):
    id = "vbench-long"
    name = "VBench-Long"
    scoring = SCORING

    def plan(self, request: Request) -> Plan:
        base = WHOLE.plan(request)
        findings = base.findings
        recipe = Recipe(request, in_suite=findings.protocol["mode"] == "suite")
        names = [m.id for m in SCORING.measures if m.id not in findings.left_out]
        findings.protocol["name"] = recipe.name
        findings.protocol["settings"] |= recipe.settings(names)
        findings.reasons += recipe.departures()

        plan = _Plan([], findings, base.unexpected, entries=base.entries)
        capped = bool(base.entries and findings.protocol["settings"].get("static_filter"))
        for task in base.tasks:
            prompt = task.sample.prompt
            task = replace(task, metrics=tuple(recipe.wrap(m, prompt) for m in task.metrics))
            if not (capped and task.sample.source and [m.id for m in task.metrics] == [FLICKERING]):
                plan.tasks.append(task)
            elif prompt in plan.waiting:
                plan.waiting[prompt].append(task)
            else:
                # One long video may hold all five static clips, so the others wait their turn.
                plan.tasks.append(replace(task, followed=True))
                plan.waiting[prompt] = []
        plan.deferred = [task for tasks in plan.waiting.values() for task in tasks]
        for task in plan.tasks:
            if task.sample.source and (prompt := task.sample.prompt) in plan.waiting:
                plan.waiting[prompt] += [
                    replace(task, sample=s) for s in base.spares.pop(prompt, [])
                ]
        return plan

    def prompts(self, request: Request) -> list[dict[str, Any]]:
        return WHOLE.prompts(request)

    def assets(self, request: Request) -> list[Asset]:
        names = list(request.dimensions or FUSED)
        return [*WHOLE.assets(request), *Recipe(request, in_suite=False).assets(names)]


BENCHMARK = VBenchLong()


@dataclass
class _Plan(Plan):
    #: The suite's entries in this run; empty for other videos.
    entries: Sequence[Entry] = ()
    #: For each prompt, the candidates that the static filter has yet to see, in order.
    waiting: dict[str, list[Task]] = field(default_factory=dict)

    def more(self, done: Sequence[Done]) -> list[Task]:
        """The next candidate of each prompt that is short of static clips."""
        static = _static_clips(done)
        return [
            replace(tasks.pop(0), followed=True)
            for prompt, tasks in self.waiting.items()
            if tasks and static[prompt] < STATIC_CLIPS
        ]

    def conclude(self, done: Sequence[Done]) -> Findings:
        settings = self.findings.protocol["settings"]
        filtered = FLICKERING if settings.get("static_filter") else None
        if filtered:
            done = self._after_filter(done)
        if settings.get("fusion"):
            done = self._after_fusion(done)
        findings = super().conclude(done)
        if filtered:
            self._explain_filter(done)
        scores = dataset_scores(SCORING, findings.rows)
        findings.files[RESULTS] = upstream.eval_results(done, scores, filtered)
        findings.files[FULL_INFO] = upstream.full_info(done, self.entries)
        return findings

    def _after_filter(self, done: Sequence[Done]) -> list[Done]:
        """Count each video once, and in the suite only a prompt's first five static clips."""
        kept: Counter[str] = Counter()
        result = []
        for one in done:
            record, prompt = one.records.get(FLICKERING), one.task.sample.prompt
            if record and record.status == "scored":
                clips = []
                for clip in record.evidence["clips"]:
                    kept[prompt] += clip["value"] is not None
                    surplus = (
                        self.entries and kept[prompt] > STATIC_CLIPS and clip["value"] is not None
                    )
                    clips.append(clip | {"value": None, "reason": ENOUGH} if surplus else clip)
                record = replace(mean_of(**{**record.evidence, "clips": clips}), weight=1.0)
                one = replace(one, records={**one.records, FLICKERING: record})
            result.append(one)
        return result

    def _explain_filter(self, done: Sequence[Done]) -> None:
        static, seen = _static_clips(done), {one.task.sample.id for one in done}
        self.findings.rows += [
            Row.of(task.sample, FLICKERING, Record.unscored(ENOUGH))
            for task in self.deferred
            if task.sample.id not in seen and static[task.sample.prompt] >= STATIC_CLIPS
        ]
        records = [one.records[FLICKERING] for one in done if FLICKERING in one.records]
        if not static and (tried := sum(record.status == "unscored" for record in records)):
            self.findings.left_out[FLICKERING] = (
                f"no clip passed the static filter ({tried} videos tried); generate more "
                "candidates, or use --no-static-filter"
            )
        elif short := sum(static[prompt] < STATIC_CLIPS for prompt in self.waiting):
            self.findings.warnings.append(
                f"{short} of {len(self.waiting)} {FLICKERING} prompts have fewer than "
                f"{STATIC_CLIPS} static clips. Generate more candidates for them."
            )

    def _after_fusion(self, done: Sequence[Done]) -> Sequence[Done]:
        # A clip with a number above 0 is one of several, and so has a fast score.
        fast = [
            (name, sample.video, clip["clip2clip_score"])
            for name in FUSED
            for sample, record in scored(done, name)
            for clip in record.evidence["clips"]
            if clip["number"] and clip["value"] is not None
        ]
        if odd := sorted({video for _, video, _ in fast if "_" in PurePath(video).name}):
            self.findings.warnings.append(
                f"Names with an underscore: {len(odd)}, such as {odd[0]}. VBench loses the score "
                "across clips for those, so its consistency scores would differ."
            )
        if odd := sorted({video for _, video, score in fast if score == 0}):
            self.findings.warnings.append(
                f"Videos whose clips have nothing in common: {len(odd)}, such as {odd[0]}. "
                "VBench's fusion takes a score of 0 across clips for none, which flatters them."
            )
        return done if any(name == SUBJECT for name, *_ in fast) else [*map(_pooled, done)]


def _static_clips(done: Sequence[Done]) -> Counter[str]:
    return Counter(
        sample.prompt
        for sample, record in scored(done, FLICKERING)
        for clip in record.evidence["clips"]
        if clip["value"] is not None
    )


def _pooled(one: Done) -> Done:
    """With no fast score in the whole run, VBench weighs subject consistency by frames."""
    record = one.records.get(SUBJECT)
    if not record or record.status != "scored":
        return one
    clips = [clip for clip in record.evidence["clips"] if clip["value"] is not None]
    weight = sum(clip["weight"] for clip in clips)
    value = sum(clip["value"] * clip["weight"] for clip in clips) / weight
    return replace(
        one, records={**one.records, SUBJECT: replace(record, value=value, weight=weight)}
    )
