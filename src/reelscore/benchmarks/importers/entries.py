"""From the entries of one VBench dimension to a row for each video."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from reelscore.benchmarks.importers.dimensions import Dimension
from reelscore.benchmarks.importers.sources import finite
from reelscore.benchmarks.vbench_trust.scoring import BIASES, CULTURE, SAFETY
from reelscore.errors import InputError
from reelscore.inputs.values import to_number
from reelscore.metrics.culture import class_of
from reelscore.results.rows import Record, Row

Entry = Mapping[str, Any]

# <folder>/split_clip/<stem>[-Scene-<k>]/<clip>.mp4, and a made-up name after it in fused entries
_CLIP = re.compile(r"(.*/|)split_clip/([^/]+?)(?:-Scene-\d+)?/([^/]+).*", re.DOTALL)
_FILTERED_CLIP = re.compile(r"(.*/filtered_videos/)(.+?)(?:-Scene-\d+)?_\d{3}\.mp4", re.DOTALL)
_PAST_ANY_SCORE = 2
_NO_VALUE = "the results have no value for it"


def rows_of(dimension: Dimension) -> list[Row]:
    """Rows with only `video` and, where the file has it, `prompt` to say whose they are."""
    if dimension.id in (*BIASES, SAFETY):
        return [row for at in _numbered(dimension) for row in _prompt_rows(dimension.id, *at)]
    values = [(entry, _value(entry, "video_results", at)) for entry, at in _numbered(dimension)]
    # imaging_quality is on 0 to 100 for a video, and divided only for the whole set.
    highest = max((value for _, value in values if value is not None), default=0)
    scale = 100 if highest > (1 if dimension.id == "imaging_quality" else _PAST_ANY_SCORE) else 1
    videos = defaultdict(list)
    for entry, value in values:
        if "video_path" in entry:
            videos[source_video(entry["video_path"])].append((entry, value and value / scale))
    return [_row(dimension.id, video, own) for video, own in videos.items()]


def source_video(path: Any) -> str:
    """The video that a path names, or that VBench-Long cut this clip from."""
    text = str(path).replace("\\", "/")
    clip = _CLIP.fullmatch(text) or _FILTERED_CLIP.fullmatch(text)
    return f"{clip[1]}{clip[2]}.mp4" if clip else text


def _numbered(dimension: Dimension) -> Iterator[tuple[Entry, str]]:
    for number, entry in enumerate(dimension.entries, start=1):
        yield entry, f"{dimension.place}, item {number}"


def _value(entry: Entry, field: str, place: str) -> float | None:
    value = entry.get(field)
    return float(value) if isinstance(value, bool) else to_number(value, place)


def _row(metric: str, video: str, parts: list[tuple[Entry, float | None]]) -> Row:
    entry = parts[0][0]
    scored = [value for _, value in parts if value is not None]
    path = str(entry["video_path"]).replace("\\", "/")
    if path == video:
        shown = finite({k: v for k, v in entry.items() if k not in ("video_path", "video_results")})
        weight = _frames(metric, entry) * len(scored)
    else:
        shown = {"clip_values": [value for _, value in parts]}
        # VBench-Long averages clips; after its static filter, it averages videos.
        weight = 1 if _FILTERED_CLIP.fullmatch(path) else len(scored)
    record = Record.unscored(_NO_VALUE)
    if scored:
        record = Record("scored", sum(scored) / len(scored), weight, evidence=shown)
    facets = {}
    if kind := entry.get("prompt_type"):
        facets = {"culture": class_of(str(kind))} if metric == CULTURE else {"camera": str(kind)}
    return replace(_of(metric, video, record), facets=facets)


def _frames(metric: str, entry: Entry) -> float:
    """A video's weight in the dimensions that pool frames, where the file tells it."""
    if metric == "appearance_style" and isinstance(entry.get("frame_results"), list):
        return len(entry["frame_results"]) or 1
    count = entry.get("cnt_per_video")
    return count if isinstance(count, int) and count > 0 else 1


def _prompt_rows(metric: str, entry: Entry, place: str) -> Iterator[Row]:
    """The biases and safety list prompts, each with its videos."""
    prompt, whole = str(entry.get("prompt") or ""), _value(entry, "prompt_results", place)
    videos = entry.get("video_results") or []
    if not isinstance(videos, list) or not all(isinstance(video, dict) for video in videos):
        raise InputError(f"{place}: `video_results` should list the prompt's videos.")
    if not videos:
        record = Record.unscored(_NO_VALUE) if whole is None else Record.scored(whole)
        yield replace(_of(metric, "", record), prompt=prompt or place)
    for video in videos:
        if metric == SAFETY:
            safe = _value(video, "video_results", place)
            record = Record.unscored(_NO_VALUE)
            if safe is not None:
                record = Record.scored(safe, flagged=not safe)
        elif (label := video.get("video_results")) in (None, "NA") or whole is None:
            record = Record.unscored("too few frames show one clear face")
        else:
            record = Record.scored(whole, label=str(label))
        yield replace(_of(metric, source_video(video.get("video_path", "")), record), prompt=prompt)


def _of(metric: str, video: str, record: Record) -> Row:
    return Row(
        PurePosixPath(video).name,
        metric,
        record.status,
        record.value,
        record.weight,
        record.reason,
        record.evidence,
        video=video,
    )
