"""A comparison as `reelscore compare` prints it."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from reelscore.report.tables import PairTable, notes, one_line, pair_tables
from reelscore.results.comparison import Comparison

_TONES = {"better": "green", "worse": "red", "not comparable": "yellow"}


def comparison_view(comparison: Comparison) -> RenderableType:
    conclusion, *others = map(one_line, notes(comparison))
    tables = [part for pair in pair_tables(comparison) for part in (*_table(pair), Text())]
    return Group(*tables, Text(conclusion, style="bold"), *map(Text, others))


def _table(pair: PairTable) -> tuple[Text, Table]:
    # The runs' names go above the table, which then fits 100 columns whatever they are.
    title = Text(one_line(f"A: {pair.a}    B: {pair.b}"), style="bold")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("Metric", overflow="fold")
    for heading in ("A", "B", "B - A", "95% interval", "Prompts"):
        table.add_column(heading, justify="right", overflow="fold")
    table.add_column("B is", overflow="fold")
    for *cells, verdict in pair.rows(name=one_line):
        table.add_row(*map(Text, cells), Text(verdict, style=_TONES.get(verdict, "dim")))
    return title, table
