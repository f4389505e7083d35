"""An agreement as `reelscore agreement` prints it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from reelscore.inputs.ratings import OVERALL
from reelscore.report.tables import one_line
from reelscore.report.wording import label
from reelscore.results.agreement import Agreement, MetricAgreement
from reelscore.results.correlation import Coefficient, Correlation

# More generators than this do not fit side by side.
_MOST_COLUMNS = 7


def agreement_view(agreement: Agreement) -> RenderableType:
    metrics = list(agreement.metrics.values())
    runs = [f"{name} = {path}" for name, path in agreement.runs.items() if path]
    notes = [f"Runs: {', '.join(runs)}"] if runs else []
    notes += [*agreement.notes, *filter(None, [agreement.credit])]
    return Group(
        *_standings(metrics),
        *_correlations("generators", {_name(each): each.generators for each in metrics}),
        *_correlations("videos", {_name(each): each.videos for each in metrics}),
        *(Text(one_line(note)) for note in notes),
    )


def _name(metric: MetricAgreement) -> str:
    return label(metric.metric_id) + (" (against overall)" if OVERALL in metric.rated_as else "")


def _standings(metrics: Sequence[MetricAgreement]) -> Iterator[RenderableType]:
    yield Text("Each generator's score, and its mean from people", style="bold")
    for start in range(0, len(metrics[0].standings), _MOST_COLUMNS):
        shown = slice(start, start + _MOST_COLUMNS)
        headings = [each.generator for each in metrics[0].standings[shown]]
        rows = []
        for metric in metrics:
            standings = metric.standings[shown]
            rows.append([label(metric.metric_id), *(_number(each.score) for each in standings)])
            rows.append(["  people", *(_number(each.human) for each in standings)])
        yield _table(headings, rows)
    yield Text()


def _correlations(items: str, found: Mapping[str, Correlation]) -> Iterator[RenderableType]:
    yield Text(f"Agreement over {items}", style="bold")
    rows, unmeasured = [], defaultdict(list)
    for name, each in found.items():
        if each.kendall and each.spearman:
            rows.append([name, str(each.count), *_cells(each.kendall), *_cells(each.spearman)])
        else:
            unmeasured[each.reason].append(name)
    if rows:
        interval = "95% interval"
        yield _table([items.capitalize(), "Kendall", interval, "Spearman", interval], rows)
    for reason, names in unmeasured.items():
        which = "" if len(names) == len(found) else f" for {', '.join(names)}"
        yield Text(one_line(f"No number{which}: {reason}."), style="yellow")
    yield Text()


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("Metric", overflow="fold")
    for heading in headings:
        table.add_column(Text(one_line(heading)), justify="right", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _cells(coefficient: Coefficient) -> tuple[str, str]:
    limits = coefficient.ci95
    return _number(coefficient.value), f"[{limits[0]:.2f}, {limits[1]:.2f}]" if limits else "-"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
