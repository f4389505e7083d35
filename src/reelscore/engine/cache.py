"""The result cache: one atomically written JSON file for each key."""

import json
import logging
import zlib
from pathlib import Path
from typing import NamedTuple

from reelscore.files import write_text
from reelscore.results.rows import Record

log = logging.getLogger(__name__)


class Cached(NamedTuple):
    record: Record
    #: The kind of device that computed it.
    device: str


class ResultCache:
    def __init__(self, folder: Path | None) -> None:
        """With no folder, nothing is read or written."""
        self._folder = folder
        self._warned = False

    def get(self, key: str) -> Cached | None:
        """None also for a damaged entry, which is then computed and written again."""
        if self._folder is None:
            return None
        try:
            with open(self._path(key), "rb", buffering=0) as file:  # noqa: PTH123
                text = file.read().decode()
            entry = json.loads(text)
            if entry["crc32"] != _checksum(key, text.rpartition(', "crc32"')[0] + "}"):
                return None
            return Cached(Record(**entry["record"]), entry["device"])
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
            return None

    def put(self, key: str, cached: Cached) -> None:
        if self._folder is None:
            return
        entry: dict[str, object] = {"record": vars(cached.record), "device": cached.device}
        entry["crc32"] = _checksum(key, json.dumps(entry))
        try:
            write_text(Path(self._path(key)), json.dumps(entry))
        except OSError as error:
            if not self._warned:
                log.warning(
                    "Results cannot be cached in %s (%s), so an interrupted run would start over. "
                    "Free some space, or set REELSCORE_HOME.",
                    self._folder,
                    error.strerror,
                )
            self._warned = True

    def _path(self, key: str) -> str:
        """As text: making a Path for each entry takes a tenth of a cached run."""
        return f"{self._folder}/{key[:2]}/{key}.json"


def _checksum(key: str, entry: str) -> int:
    """One changed digit would leave valid JSON, and a plausible wrong score."""
    return zlib.crc32((key + entry).encode())
