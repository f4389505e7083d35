"""Every reply that was paid for, one JSON file each, written the moment it arrives."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Mapping
from pathlib import Path

from reelscore.assets.digest import value_sha256
from reelscore.files import write_json
from reelscore.judges.messages import Reply, Request


class ReplyStore:
    """With `reuse` off, replies of earlier runs are ignored, and replaced as new ones come."""

    def __init__(self, folder: Path, judge: Mapping[str, object], *, reuse: bool = True) -> None:
        self.folder = folder
        self.judge = dict(judge)
        self._reuse = reuse
        self._new: set[str] = set()

    def key(self, request: Request) -> str:
        parts = [part if isinstance(part, str) else {"media": part.id} for part in request.parts]
        settings = [request.wants_json, request.brief, request.repeat, request.attempt]
        return value_sha256([self.judge, parts, settings])

    def get(self, key: str) -> Reply | None:
        if not self._reuse and key not in self._new:
            return None
        try:
            entry = json.loads(self._path(key).read_bytes())
            # One changed digit would leave valid JSON, and a plausible wrong rating.
            sound = entry["sha256"] == value_sha256(entry["reply"])
            return Reply(**entry["reply"]) if sound else None
        except (OSError, ValueError, TypeError, KeyError):
            return None  # a damaged file is asked for again

    def put(self, key: str, request: Request, reply: Reply) -> None:
        fields = dataclasses.asdict(reply)
        entry = {
            "judge": self.judge,
            "prompt": [part for part in request.parts if isinstance(part, str)],
            "reply": fields,
            "sha256": value_sha256(fields),
        }
        write_json(self._path(key), entry)
        self._new.add(key)

    def prepare(self) -> None:
        """Fail before the first call, not after it, if replies could not be kept."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if not os.access(self.folder, os.W_OK | os.X_OK):
            raise PermissionError(f"{self.folder} is not writable")

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
