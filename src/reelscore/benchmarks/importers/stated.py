"""Ready-made metrics: files that state scores and hold nothing on single videos."""

from collections.abc import Mapping, Sequence
from typing import Any

from reelscore.benchmarks.importers.sources import Source
from reelscore.errors import InputError
from reelscore.inputs.tables import TableRow
from reelscore.inputs.values import quote, to_key, to_number

METRIC_COLUMNS = ("metric_id", "metric", "leaderboard_key", "dimension")
VALUE_COLUMNS = ("normalized_score", "score", "value", "accuracy", "mean")
STATED_COLUMNS = METRIC_COLUMNS + VALUE_COLUMNS

_CONTAINERS = ("metrics", "leaderboard", "leaderboard_metrics", "scores", "results", "summary")
# A mean of cosines can pass 1 by rounding, and is not one percent for that.
_ROUNDING = 1e-5


def unit_score(value: float) -> float:
    """A value in (1, 100] is a percentage."""
    return value / 100 if 1 + _ROUNDING < value <= 100 else value


def read_stated(
    sources: Sequence[Source], ids: Mapping[str, str], under: Sequence[str]
) -> dict[str, float]:
    """The scores that the files state, by metric id and on their own scale."""
    stated: dict[str, float] = {}
    for source in sources:
        rows = source.rows([*STATED_COLUMNS, *ids], under)
        if names_metrics(rows):
            own = stated_in_rows(rows, ids)
        elif len(rows) == 1 and not source.top:
            own = {
                ids[k]: v
                for k in rows[0].cells
                if k in ids and (v := rows[0].number(k)) is not None
            }
        else:
            own = stated_in_object(source.top, source.name, ids)
        if any(stated.get(key, value) != value for key, value in own.items()):
            raise InputError(f"{source.name}: differs from another file. Import one at a time.")
        stated |= own
    return stated


def names_metrics(rows: Sequence[TableRow]) -> bool:
    """Whether the rows name metrics. A line of units or a footnote among them need not."""
    return any(row.text(*METRIC_COLUMNS) for row in rows)


def stated_in_rows(rows: Sequence[TableRow], ids: Mapping[str, str]) -> dict[str, float]:
    """The values of `metric_id, score` rows. `ids` maps names to metrics; others are skipped."""
    stated: dict[str, float] = {}
    for row in rows:
        metric = ids.get(to_key(row.text(*METRIC_COLUMNS) or ""))
        value = row.number(*VALUE_COLUMNS) if metric else None
        if metric and value is not None and stated.setdefault(metric, value) != value:
            raise InputError(
                f"{row.place}: {quote(metric)} has a second, different score. "
                "Keep one model's scores in a file."
            )
    return stated


def stated_in_object(top: Any, place: str, ids: Mapping[str, str]) -> dict[str, float]:
    """The values of `{metric: score}`, at the top or under keys such as a scorecard's."""
    if not isinstance(top, dict):
        return {}
    stated: dict[str, float] = {}
    for name, value in top.items():
        if to_key(name) in _CONTAINERS:
            stated |= stated_in_object(value, place, ids)
        elif metric := ids.get(to_key(name)):
            if isinstance(value, dict):
                value = next((value[key] for key in VALUE_COLUMNS if key in value), None)
            if (number := to_number(value, f"{place}, {name}")) is not None:
                stated[metric] = number
    return stated


def clamped_scores(stated: Mapping[str, float], warnings: list[str]) -> dict[str, float]:
    """Stated values on the scale 0 to 1."""
    scores = {}
    for metric, value in stated.items():
        scores[metric] = min(max(unit_score(value), 0.0), 1.0)
        if not 0 <= value <= 100:
            warnings.append(
                f"{metric} is {value:g}, off its scale, and counts as {scores[metric]:g}"
            )
    return scores
