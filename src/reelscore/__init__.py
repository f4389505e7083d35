"""Score AI-generated video on VBench++, VideoVerse and VideoScience-Bench."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reelscore.api.evaluate import evaluate, release_models
    from reelscore.errors import ReelscoreError
    from reelscore.results.run import Run, load_run
    from reelscore.video.frames import MemoryVideo

__version__ = "0.1.0"
__all__ = ["MemoryVideo", "ReelscoreError", "Run", "evaluate", "load_run", "release_models"]

# Imported on first use, so that `--help` and the decoder process start quickly.
_HOMES = {
    "MemoryVideo": "video.frames",
    "ReelscoreError": "errors",
    "Run": "results.run",
    "agreement": "api.agreement",
    "compare": "api.compare",
    "evaluate": "api.evaluate",
    "export": "api.export",
    "import_results": "api.imports",
    "load_run": "results.run",
    "release_models": "api.evaluate",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reelscore' has no attribute {name!r}")
    return getattr(import_module(f"reelscore.{_HOMES[name]}"), name)
