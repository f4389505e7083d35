"""Where a page finds a run's videos and frame strips."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from reelscore.results.rows import Row, VideoEntry
from reelscore.results.run import Run


class Media:
    """A run's files as seen from a page in `folder`, in the shape that player.js reads."""

    def __init__(self, run: Run, folder: Path, videos: Path | None = None) -> None:
        self._entries = {entry.sample_id: entry for entry in run.videos}
        self._flagged = {row.sample_id for row in run.rows if row.evidence.get("flagged")}
        self._run_folder = run.path and run.path.resolve()
        self._folder = folder.resolve()
        self._videos = videos and videos.resolve()

    def of(self, row: Row) -> dict[str, Any]:
        media: dict[str, Any] = {"name": row.video or row.sample_id, "sources": []}
        entry = self._entries.get(row.sample_id)
        if row.sample_id in self._flagged:
            media["flagged"] = True
        if entry:
            media |= {key: getattr(entry, key) for key in ("width", "height", "frames", "fps")}
            media["codec"] = entry.codec
            if entry.strip and self._run_folder and (self._run_folder / entry.strip).is_file():
                media["strip"] = self._addresses(self._run_folder / entry.strip)[0]

        if (path := self._find(row, entry)) is None:
            return media | {"note": _why_no_player(row, entry)}
        if path.suffix.lower() == ".gif":
            media["animation"] = True
        return media | {"sources": self._addresses(path)}

    def _find(self, row: Row, entry: VideoEntry | None) -> Path | None:
        places = []
        if self._videos and row.video:
            places += [self._videos / row.video, self._videos / Path(row.video).name]
        if entry and entry.path:
            places.append(Path(entry.path))
        # Unlike Path.is_file, this takes a name that is too long as one that is absent.
        return next(filter(os.path.isfile, places), None)

    def _addresses(self, path: Path) -> list[str]:
        """Relative, then absolute. Quoting keeps `#`, `?`, `%` and `:` part of the name."""
        try:
            relative = os.path.relpath(path, self._folder)
        except ValueError:  # On another Windows drive.
            return [path.as_uri()]
        return [quote(os.fsencode(relative.replace(os.sep, "/"))), path.as_uri()]


def _why_no_player(row: Row, entry: VideoEntry | None) -> str:
    remedy = "To play it, write this page again with `--videos FOLDER`."
    if entry and entry.path:
        return f"The video is no longer at {entry.path}. {remedy}"
    if entry:
        return "These frames were scored in memory, so there is no file to play."
    if row.status == "missing":
        return "This video was not found."
    if row.status == "failed":
        return "This video was not read."
    return f"The run does not say where this video is. {remedy}"
