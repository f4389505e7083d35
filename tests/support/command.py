"""Running the `reelscore` command."""

import contextlib
import io
import json
import logging
import sys
from dataclasses import dataclass

from reelscore.cli import main

#: For tests that need a process of its own.
COMMAND = [sys.executable, "-m", "reelscore"]


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def reelscore(*arguments):
    """Run it in this process, which saves importing torch each time."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    log = logging.getLogger("reelscore")
    before = log.handlers, log.propagate, log.level
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code or 0
    log.handlers, log.propagate = before[:2]
    log.setLevel(before[2])
    return Result(status, out.getvalue(), err.getvalue())
