"""What it takes to register a dimension."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from reelscore.assets.asset import Asset
from reelscore.benchmarks.base import Request
from reelscore.metrics.base import Metric
from reelscore.results.rows import Record


def plain_entry(record: Record) -> dict[str, Any]:
    return {"video_results": record.value}


def yes_or_no_entry(record: Record) -> dict[str, Any]:
    return {"video_results": bool(record.value)}


@dataclass(frozen=True)
class Dimension:
    #: Also the id of its metric.
    id: str
    #: Its metric under a request's profile and options. Must download nothing.
    metric: Callable[[Request], Metric]
    #: A scored video's entry in VBench's result file, apart from its path.
    entry: Callable[[Record], dict[str, Any]] = plain_entry
    #: Suite files that its metric reads, for `fetch`.
    assets: tuple[Asset, ...] = ()
