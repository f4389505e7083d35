"""Which experiment, and which run of it, a file's name stands for."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from reelscore.inputs.folder import VIDEO_SUFFIXES, composed, list_videos
from reelscore.inputs.values import to_id

_RUN = re.compile(r"(?:^|_)run_(\d+)(?=_|$)")
_REFERENCE = re.compile(r"_ref(?=_|$)")


def identify(stem: str, ids: Collection[str]) -> tuple[str, str] | None:
    """The id and run in `vid_094_run_2`, `vid_94` or `94`, with any words before or after.

    A file has one id: the number of a run is never one, nor is a later number if `vid_` has one.
    """
    stem = composed(stem)
    if to_id(stem) in ids:
        return to_id(stem), "1"
    run = _RUN.search(stem)
    words = _RUN.sub("", stem).split("_")
    if "vid" in words[:-1]:
        words = words[words.index("vid") + 1 :]
    # A user's ids may hold underscores, so the longest that fits wins.
    names = ["_".join(words[:end]) for end in range(len(words), 0, -1)]
    numbered = words[0].isdigit() and all(word.isdigit() for word in words[1:2]) and len(words) <= 2
    if "vid" not in stem.split("_") and not numbered:
        names += ["_".join(words[start:]) for start in range(1, len(words))]
    key = next((to_id(name) for name in names if to_id(name) in ids), None)
    return None if key is None else (key, to_id(run[1]) if run else "1")


@dataclass
class Found:
    #: By experiment id and run.
    videos: dict[str, dict[str, Path]] = field(default_factory=dict)
    #: Files that stand for a run that another file has already, with that other.
    duplicates: dict[Path, Path] = field(default_factory=dict)


def find_videos(folder: Path, ids: Collection[str], besides: Path | None = None) -> Found:
    """The generated videos at any depth, apart from references and whatever is in `besides`."""
    found = Found()
    apart = besides.resolve() if besides and besides.resolve() != folder.resolve() else None
    if apart and folder.resolve().is_relative_to(apart):
        apart = None
    for path in sorted(list_videos(folder, recursive=True), key=_preference):
        if apart and path.parent.resolve().is_relative_to(apart):
            continue
        name = identify(path.stem, ids)
        if name is None or (_REFERENCE.search(path.stem) and not _REFERENCE.search(name[0])):
            continue
        first = found.videos.setdefault(name[0], {}).setdefault(name[1], path)
        if first != path:
            found.duplicates[path] = first
    return found


def find_references(
    folder: Path, ids: Collection[str], generated: Collection[Path]
) -> dict[str, Path]:
    """`vid_<id>_ref`, or else `vid_<id>` unless that is itself a video under judgement."""
    judged = {path.resolve() for path in generated}
    references: dict[str, Path] = {}
    for path in sorted(
        list_videos(folder), key=lambda p: (not p.stem.endswith("_ref"), _preference(p))
    ):
        key = to_id(composed(path.stem).removeprefix("vid_").removesuffix("_ref"))
        if key in ids and path.stem.startswith("vid_") and path.resolve() not in judged:
            references.setdefault(key, path)
    return references


def _preference(path: Path) -> tuple[int, int, int, Path]:
    """Near the top, then the plainest name in the reference's order, then by suffix."""
    forms = (r"vid_\d+_run_\d+", r"vid_\d+", r"\d+", r".*")
    form = next(at for at, form in enumerate(forms) if re.fullmatch(form, path.stem, re.DOTALL))
    suffix = path.suffix.lower()
    return (
        len(path.parts),
        form,
        VIDEO_SUFFIXES.index(suffix) if suffix in VIDEO_SUFFIXES else 0,
        path,
    )
