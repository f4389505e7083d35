"""Finding the videos of a run that people's ratings name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from reelscore.errors import InputError
from reelscore.inputs.ratings import Rating, Ratings
from reelscore.inputs.values import quote, to_id
from reelscore.results.rows import Row
from reelscore.results.scoring import Scoring, by_metric


@dataclass
class RatedVideo:
    """One video, or one generator's videos of a prompt, with what people said of it."""

    prompt: str
    scores: dict[str, float]
    ratings: list[Rating] = field(default_factory=list)


def rated_videos(
    rows: Sequence[Row], scoring: Scoring, ratings: Iterable[Rating], source: Ratings
) -> tuple[list[RatedVideo], list[str]]:
    """The videos that one run scored and `ratings` name, and the names that it has no score for."""
    by_name: dict[str, list[Rating]] = defaultdict(list)
    for rating in ratings:
        if rating.video is not None:
            by_name[rating.video].append(rating)
    index = _Index(rows, source)
    found: dict[frozenset[str], RatedVideo] = {}
    unscored = []
    for name, given in by_name.items():
        own = index.find(name)
        if not (scores := _scores(own, scoring)):
            unscored.append(name)
            continue
        video = RatedVideo(own[0].group or own[0].sample_id, scores)
        found.setdefault(frozenset(row.sample_id for row in own), video).ratings += given
    return [found[key] for key in sorted(found, key=sorted)], unscored


class _Index:
    """A run's rows under each name that a person might give their video."""

    def __init__(self, rows: Sequence[Row], source: Ratings) -> None:
        self._source = source
        self._videos: dict[str, list[Row]] = defaultdict(list)
        self._prompts: dict[str, list[Row]] = defaultdict(list)
        self._files: dict[str, list[Row]] = defaultdict(list)
        self._spellings: dict[str, PurePosixPath] = {}
        for row in rows:
            path = PurePosixPath(row.video)
            for table, names in (
                (self._videos, (row.sample_id, row.video)),
                (self._prompts, (row.prompt, row.evidence.get("prompt_id", ""))),
                (self._files, (path.name, path.stem)),
            ):
                for name in set(map(to_id, names)) - {""}:
                    table[name].append(row)

    def find(self, name: str) -> list[Row]:
        tables = (self._videos, self._prompts)
        for table in reversed(tables) if self._source.by_prompt else tables:
            if name in table:
                return table[name]
        rows = self._files.get(name, [])
        if len({row.metric_id for row in rows}) < len(rows):
            videos = sorted({row.video for row in rows})
            raise InputError(
                f"{self._source.path}: {quote(name)} may be {quote(videos[0])} or "
                f"{quote(videos[-1])}. Name each video with its folder and suffix."
            )
        return rows or self._by_longer_path(PurePosixPath(name.replace("\\", "/")))

    def _by_longer_path(self, path: PurePosixPath) -> list[Row]:
        """A path that starts above the run's folder of videos."""
        ends = ("/".join(path.parts[start:]) for start in range(len(path.parts)))
        if (end := next((end for end in ends if end in self._videos), None)) is None:
            return []
        if (other := self._spellings.setdefault(end, path)) != path:
            raise InputError(
                f"{self._source.path}: {quote(str(other))} and {quote(str(path))} both end in the "
                f"run's video {quote(end)}. Add a generator column to tell them apart."
            )
        return self._videos[end]


def _scores(rows: Sequence[Row], scoring: Scoring) -> dict[str, float]:
    """By the benchmark's own formulas. A video that failed is no score, even where it earns 0."""
    own = by_metric(row for row in rows if row.status == "scored")
    scores = {}
    for measure in scoring.measures:
        if (value := measure.value(own.get(measure.id, []))) is not None:
            scores[measure.id] = value
    for total in scoring.totals:
        if (value := total.value(scores)) is not None:
            scores[total.id] = value
    return scores
