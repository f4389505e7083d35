"""Keeping Python's cycle collector out of short jobs."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Modules and rows are many small objects that all stay in use: searching them is wasted."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def skip_last_collection() -> None:
    """For a command: what is left at its exit goes with the process."""
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)
