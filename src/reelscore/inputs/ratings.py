"""People's ratings of generators or videos: a plain table, or VideoScience's annotations.json."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeGuard

from reelscore.errors import InputError
from reelscore.inputs.documents import read_json
from reelscore.inputs.tables import TableRow, holds_json, read_table
from reelscore.inputs.text import read_bytes
from reelscore.inputs.values import quote, to_id, to_key, to_number

OVERALL = "overall"
EXPERTS_CREDIT = (
    "Ratings in the format of VideoScience-Bench's annotations.json. The published file is the "
    "work of that benchmark's domain experts (github.com/hao-ai-lab/VideoScience, MIT licence)."
)

_GENERATOR = ("generator", "model", "video_model", "model_name", "system")
_PROMPT = ("prompt_id", "vid", "prompt")
_VIDEO = ("video", "file", "filename", "sample_id", "video_id", *_PROMPT[:2], "id", "prompt")
_DIMENSION = ("dimension", "metric", "metric_id", "criterion")
_RATING = ("rating", "score", "human", "human_score", "human_rating", "mos", "value", OVERALL)
_RANK = ("rank", "ranking")
_SILENT = ("rater", "annotator", "comment", "comments", "note", "notes")
_EXPERT_SCALE = (1, 4)
# The published file has slips up to 8, which its authors' means include, and a stray number
# from a web address, which they do not.
_EXPERT_SLIPS = (1, 10)


@dataclass(frozen=True)
class Rating:
    """One value that one person gave. Higher is better, so a rank is held negated."""

    generator: str | None
    video: str | None
    dimension: str
    value: float


@dataclass(frozen=True)
class Ratings:
    """A file's ratings, and what a reader of the result should know about them."""

    path: Path
    ratings: list[Rating]
    notes: list[str]
    credit: str | None = None
    ranks: bool = False
    #: True if each `video` names a prompt, and so all of a generator's videos of it.
    by_prompt: bool = False


def read_ratings(path: Path, dimensions: Mapping[str, str]) -> Ratings:
    """Read either format. `dimensions` maps each name of a metric to its id."""
    document = read_json(path, allow_nan=True) if holds_json(read_bytes(path), str(path)) else None
    found = _annotations(document, path) if _is_annotations(document) else _table(path, dimensions)
    if not found.ratings:
        raise InputError(
            f"{path}: holds no rating. A table needs a column named rating or rank, or a column "
            f"for each dimension, such as {next(iter(dimensions), OVERALL)}."
        )
    renamed = [
        replace(r, dimension=dimensions.get(r.dimension, r.dimension)) for r in found.ratings
    ]
    return replace(found, ratings=renamed)


def _is_annotations(document: Any) -> TypeGuard[dict[str, dict[str, Any]]]:
    """Whether the shape is id -> criterion -> generator -> ratings."""
    return (
        isinstance(document, dict)
        and all(isinstance(criteria, dict) for criteria in document.values())
        and any(isinstance(each, dict) for item in document.values() for each in item.values())
    )


def _annotations(document: dict[str, dict[str, Any]], path: Path) -> Ratings:
    given = list(_annotated(document, path))
    kept = [each for each in given if _EXPERT_SLIPS[0] <= each.value <= _EXPERT_SLIPS[1]]
    notes = [
        "The file does not say which generation of a prompt each rating is for, so a generator's "
        "videos of one prompt are averaged on both sides. Agreement over videos means something "
        "only if the runs scored the very videos that were rated."
    ]
    if slips := sum(each.value > _EXPERT_SCALE[1] for each in kept):
        notes.append(f"Ratings above the scale of 1 to 4, kept as its authors do: {slips}.")
    if len(kept) < len(given):
        notes.append(f"Numbers that cannot be ratings, left out: {len(given) - len(kept)}.")
    return Ratings(path, kept, notes, credit=EXPERTS_CREDIT, by_prompt=True)


def _annotated(document: dict[str, dict[str, Any]], path: Path) -> Iterator[Rating]:
    for prompt_id, criteria in document.items():
        for criterion, generators in criteria.items():
            place = f"{path}, id {quote(prompt_id)}, {quote(criterion)}"
            if not isinstance(generators, dict):
                raise InputError(
                    f"{place}: expected ratings by generator, found {quote(generators)}. "
                    "Is it annotations.json?"
                )
            for generator, slots in generators.items():
                for slot in slots if isinstance(slots, list) else [slots]:
                    if (value := to_number(slot, f"{place}, {quote(generator)}")) is not None:
                        yield Rating(generator, to_id(prompt_id), to_key(criterion), value)


def _table(path: Path, dimensions: Collection[str]) -> Ratings:
    known = (*_GENERATOR[:1], *_VIDEO[:1], *_RATING, *_RANK, *_GENERATOR, *_VIDEO, *_DIMENSION)
    rows = read_table(path, known=(*known, *dimensions))
    columns = list(dict.fromkeys(key for row in rows for key in row.cells))
    generator, video, dimension = (
        next((name for name in names if name in columns), None)
        for names in (_GENERATOR, _VIDEO, _DIMENSION)
    )
    if rows and not (generator or video):
        raise InputError(f"{path}: does not say what was rated. Add a generator or video column.")
    wide = [name for name in columns if name in dimensions and name not in _RATING]
    plain = [name for name in columns if name in _RATING]
    if len(plain) > 1:
        raise InputError(
            f"{path}: both {quote(plain[0])} and {quote(plain[1])} may be the rating. "
            "Remove or rename one."
        )
    ranks = [] if wide or plain else [name for name in columns if name in _RANK][:1]
    ratings = []
    for row in rows:
        for column in (*wide, *plain, *ranks):
            if (value := row.number(column)) is None:
                continue
            rated = column if column in wide else _needed(row, dimension) or OVERALL
            name = _needed(row, video)
            ratings.append(
                Rating(
                    _needed(row, generator),
                    name and to_id(name),
                    OVERALL if to_key(rated) in _RATING else to_key(rated),
                    -value if ranks else value,
                )
            )
    read = {generator, dimension, *_VIDEO, *_SILENT, *wide, *plain, *ranks}
    unread = ", ".join(name for name in columns if name not in read)
    notes = [f"Columns that name no metric of the runs, left out: {unread}."] if unread else []
    return Ratings(path, ratings, notes, ranks=bool(ranks), by_prompt=video in _PROMPT)


def _needed(row: TableRow, column: str | None) -> str | None:
    """A cell that every rated row must fill, if the table has the column at all."""
    if column is None:
        return None
    if (text := row.text(column)) is None:
        raise InputError(f"{row.place}: has a rating but no {column}. Fill it in on every row.")
    return text
