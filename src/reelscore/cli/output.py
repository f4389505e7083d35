"""What commands print. Results go to standard output, all else to standard error."""

import io
import json
import logging
import os
import re
import sys
from typing import Any, NoReturn


def printable(text: str) -> str:
    """Users' and judges' text, without the control characters that would steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def say(text: str = "") -> None:
    print(printable(text))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, sort_keys=True))


def fail(message: str, status: int) -> NoReturn:
    print(f"error: {printable(message)}", file=sys.stderr)
    sys.exit(status)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        # Looked up each time: a progress bar takes standard error over while it shows.
        print(prefix + printable(self.format(record)), file=sys.stderr, flush=True)


def start_logging() -> None:
    log = logging.getLogger("reelscore")
    log.handlers, log.propagate = [_Handler()], False
    log.setLevel(logging.DEBUG if os.environ.get("REELSCORE_DEBUG") else logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
