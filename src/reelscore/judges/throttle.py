"""How many calls may be in flight, and when the next may start."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from reelscore.errors import RunStopped
from reelscore.judges.faults import RateLimited


class Throttle:
    """Halves the calls in flight under a rate limit, and adds one back per round of replies."""

    def __init__(self, concurrency: int, max_calls: int | None = None) -> None:
        self.calls = 0
        self._most = concurrency
        self._max_calls = max_calls
        self._allowed = float(concurrency)
        self.in_flight = 0
        self._halvings = 0
        self._resume_at = 0.0
        self._stop_reason: str | None = None
        self._changed = threading.Condition()

    @contextmanager
    def call(self, backoff: float) -> Iterator[None]:
        """Hold a place for one call. After a rate limit that names no delay, all wait `backoff`."""
        halvings = self._enter()
        try:
            yield
        except RateLimited as limit:
            with self._changed:
                delay = backoff if limit.delay is None else limit.delay
                self._resume_at = max(self._resume_at, time.monotonic() + delay)
                # Calls that were in flight together report the same limit: halve once.
                if halvings == self._halvings:
                    self._halvings += 1
                    self._allowed = max(1.0, self._allowed / 2)
            raise
        else:
            with self._changed:
                self._allowed = min(self._most, self._allowed + 1 / self._allowed)
        finally:
            with self._changed:
                self.in_flight -= 1
                self._changed.notify_all()

    def _enter(self) -> int:
        with self._changed:
            while True:
                if self._max_calls is not None and self.calls >= self._max_calls:
                    self.stop(
                        f"--max-calls {self._max_calls} is reached. "
                        "Every reply is kept: run again to go on."
                    )
                self.raise_if_stopped()
                pause = self._resume_at - time.monotonic()
                if pause <= 0 and self.in_flight < int(self._allowed):
                    break
                self._changed.wait(pause if pause > 0 else None)
            self.in_flight += 1
            self.calls += 1
            return self._halvings

    def wait(self, seconds: float) -> None:
        """Sleep, unless the run stops first."""
        with self._changed:
            self._changed.wait_for(lambda: self._stop_reason is not None, seconds)

    def stop(self, reason: str) -> RunStopped:
        """Let no further call start. The first reason stands."""
        with self._changed:
            self._stop_reason = self._stop_reason or reason
            self._changed.notify_all()
            return RunStopped(self._stop_reason)

    def raise_if_stopped(self) -> None:
        if self._stop_reason is not None:
            raise RunStopped(self._stop_reason)
