"""Progress on standard error, shown when the `reelscore` logger lets INFO through."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

log = logging.getLogger("reelscore")

_SECONDS_BETWEEN_LINES = 15.0

Advance = Callable[[int], None]


@contextmanager
def progress(label: str, total: int | None, unit: str) -> Iterator[Advance]:
    """Yield a function that counts finished work: a bar on a terminal, lines in a job's log."""
    if not (log.isEnabledFor(logging.INFO) and sys.stderr.isatty()):
        yield _Lines(label, total, unit).advance
        return

    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.DownloadColumn() if unit == "bytes" else bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=3600,
    ) as display:
        task = display.add_task(label, total=total)
        yield lambda amount: display.advance(task, amount)


class _Lines:
    def __init__(self, label: str, total: int | None, unit: str) -> None:
        self._label, self._total, self._unit = label, total, unit
        self._done = 0
        self._started = self._shown = time.monotonic()

    def advance(self, amount: int) -> None:
        self._done += amount
        now = time.monotonic()
        if now - self._shown < _SECONDS_BETWEEN_LINES or not self._done:
            return
        self._shown = now
        line = f"{self._label}: {self._done:,}"
        if self._total:
            left = (now - self._started) * max(self._total - self._done, 0) / self._done
            line += f" of {self._total:,} {self._unit}, {timedelta(seconds=round(left))} left"
        log.info("%s", line)
