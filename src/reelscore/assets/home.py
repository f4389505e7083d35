"""The folder that holds suites, weights and cached results."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def folder_from(variable: str) -> Path | None:
    """The folder that an environment variable names, if it is set."""
    value = os.environ.get(variable, "").strip()
    return Path(value).expanduser().absolute() if value else None


def home() -> Path:
    return folder_from("REELSCORE_HOME") or user_cache_path("reelscore", appauthor=False)
