"""VideoScience's experiments: the 160-prompt suite, the authors' working sheet, or a user's."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from reelscore.assets.asset import suite_file
from reelscore.assets.store import obtain
from reelscore.errors import InputError
from reelscore.inputs.sample import Sample
from reelscore.inputs.tables import TableRow, read_table
from reelscore.inputs.values import quote, to_key

_SOURCE = "hao-ai-lab/VideoScience/0b3bb2da74388991bf842bca1096a6a25d3c9311/data/database"
SUITE = suite_file(
    "videoscience/data_filtered.jsonl",
    f"{_SOURCE}/data_filtered.jsonl",
    "c015f689cdf9c537601b2ab5ec19c9ebaf9c67b0bd3b5e3cad0a9351f07455cb",
    "MIT",
)
SHEET = suite_file(
    "videoscience/data.csv",
    f"{_SOURCE}/data.csv",
    "023fd48c54b08a42bc87b932a6b0bf5a567b3f63dad39264a22ab2e21c5291c8",
    "MIT",
)

_ID = ("unique_id", "vid", "id", "video_id", "video")
_PROMPT = ("prompts", "prompt")
_PHENOMENON = ("expected_phenomenon", "phenomenon")
_FIELD = ("field", "fields")
_IMAGE = ("image", "input_image")
_KNOWN = (*_ID, *_PROMPT, *_PHENOMENON, *_FIELD, *_IMAGE, "finalized", "author")


@dataclass(frozen=True)
class Experiment:
    id: str
    prompt: str = ""
    phenomenon: str = ""
    field: str = ""
    #: For image-to-video: the input image, as the table names it.
    image: str | None = None
    status: str = ""
    author: str = ""

    @property
    def file_name(self) -> str:
        return f"vid_{self.id.zfill(3) if self.id.isdigit() else self.id}_run_1.mp4"

    def sample(self, source: Path | None = None, video: str = "", run: str | None = None) -> Sample:
        """Its id is the experiment's for the first run, and such as `94_run_2` for the others."""
        return Sample(
            id=self.id if run in (None, "1") else f"{self.id}_run_{run}",
            source=source,
            video=video or self.file_name,
            prompt=self.prompt,
            targets={"experiment": self.id, "phenomenon": self.phenomenon},
            facets={"field": self.field} if self.field else {},
        )


@dataclass(frozen=True)
class Table:
    path: Path
    experiments: dict[str, Experiment]
    #: The places of rows that lack an id, a prompt or a phenomenon.
    incomplete: tuple[str, ...]

    def select(
        self, ready_only: bool = False, authors: Collection[str] = (), limit: int | None = None
    ) -> list[Experiment]:
        """The experiments to judge, in the table's order."""
        chosen = list(self.experiments.values())
        if ready_only and not (chosen := [e for e in chosen if to_key(e.status) == "done"]):
            raise InputError(
                f'{self.path}: no row has "Done" under "finalized?". Leave out --ready-only, '
                f"or give --experiments {SHEET.name}."
            )
        names = {author.lower() for author in authors}
        if names and not (chosen := [e for e in chosen if e.author.lower() in names]):
            raise InputError(f"{self.path}: no row is by {', '.join(authors)}. Check --authors.")
        return chosen[:limit]


def is_sheet(path: Path | None) -> bool:
    """A bare `data.csv` that is no file here means the authors' sheet."""
    return path == Path(SHEET.name) and not Path(SHEET.name).exists()


def read_experiments(path: Path | None = None) -> Table:
    """The official suite by default."""
    path = obtain(SHEET) if is_sheet(path) else path or obtain(SUITE)
    experiments: dict[str, Experiment] = {}
    incomplete = []
    spellings: dict[str, str] = {}
    for row in read_table(path, known=_KNOWN):
        # "physics" and "Physics" are one field, under its first spelling.
        field = row.text(*_FIELD) or ""
        if (experiment := _experiment(row, spellings.setdefault(to_key(field), field))) is None:
            incomplete.append(row.place)
        elif experiments.setdefault(experiment.id, experiment) != experiment:
            raise InputError(
                f"{row.place}: the id {quote(experiment.id)} is used twice. Give each its own."
            )
    if not experiments:
        raise InputError(
            f"{path}: no row has an id, a prompt and an expected phenomenon. "
            "Name the columns id, prompt and phenomenon."
        )
    return Table(path, experiments, tuple(incomplete))


def _experiment(row: TableRow, field: str) -> Experiment | None:
    key, prompt, phenomenon = row.id(*_ID), row.text(*_PROMPT), row.text(*_PHENOMENON)
    if not (key and prompt and phenomenon):
        return None
    return Experiment(
        key,
        prompt,
        phenomenon,
        field=field,
        image=row.text(*_IMAGE),
        status=row.text("finalized") or "",
        author=row.text("author") or "",
    )
