"""VBench-Long's result files. They name clip files, which here were never written."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from reelscore.benchmarks.base import Done
from reelscore.benchmarks.matching import Entry
from reelscore.benchmarks.vbench import upstream
from reelscore.benchmarks.vbench.dimensions import DIMENSIONS
from reelscore.benchmarks.vbench_long.recipe import FUSED
from reelscore.results.rows import Record

Clip = Mapping[str, Any]


def clip_path(video: PurePath, clip: Clip) -> PurePath:
    """Where the reference would have put a clip."""
    folder = video.stem if clip["scene"] is None else f"{video.stem}-Scene-{clip['scene']}"
    number = "full" if clip["number"] is None else f"{clip['number']:03d}"
    return video.parent / "split_clip" / folder / f"{folder}_{number}.mp4"


def _group_path(clip: PurePath) -> str:
    """The reference means this to name the source video; it makes each clip its own group."""
    return str(clip / f"{clip.parent.name}.mp4")


def _fused_entry(path: PurePath, clip: Clip) -> dict[str, Any]:
    return {
        "video_path": _group_path(path),
        "inclip_score": clip.get("inclip_score", clip["value"]),
        "clip2clip_score": clip.get("clip2clip_score"),
        "mapped_clip2clip_score": clip.get("mapped_clip2clip_score"),
        "video_results": clip["value"],
    }


def _lists(done: Sequence[Done], name: str, filtered: bool) -> list[list[dict[str, Any]]]:
    entries, groups = [], []
    for sample, record in upstream.scored(done, name):
        video = PurePath(upstream.video_path(sample))
        if filtered:
            groups.append({"video_path": str(video), "video_results": record.value})
        for clip in record.evidence["clips"]:
            if clip["value"] is None:
                continue
            path = clip_path(video, clip)
            if name in FUSED:
                entries.append(_fused_entry(path, clip))
                continue
            own = Record("scored", clip["value"], clip["weight"], evidence=clip["evidence"])
            entries.append({"video_path": str(path)} | DIMENSIONS[name].entry(own))
            if not filtered:
                value = float(entries[-1]["video_results"])
                groups.append({"video_path": _group_path(path), "video_results": value})
    return [entries] if name in FUSED else [entries, groups]


def eval_results(
    done: Sequence[Done], scores: Mapping[str, float], filtered: str | None
) -> dict[str, list[Any]]:
    """`filtered` is the dimension that passed through the static filter, if any."""
    return {name: [score, *_lists(done, name, name == filtered)] for name, score in scores.items()}


def full_info(done: Sequence[Done], entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """As for the base benchmark, with each video's clips in its place."""
    clips: dict[str, dict[str, None]] = {}
    for one in done:
        video = upstream.video_path(one.task.sample)
        clips[video] = {
            str(clip_path(PurePath(video), clip)): None
            for record in one.records.values()
            for clip in record.evidence.get("clips", ())
        }
    return [
        record | {"video_list": [clip for video in record["video_list"] for clip in clips[video]]}
        for record in upstream.full_info(done, entries)
    ]
