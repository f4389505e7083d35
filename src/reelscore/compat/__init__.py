"""WorldFoundry's command lines, variables, files and functions, as a layer over the API."""

from reelscore.compat.videoverse import (
    normalize_videoverse_results,
    run_official_videoverse,
    videoverse_subquestion_metrics,
)

__all__ = [
    "normalize_videoverse_results",
    "run_official_videoverse",
    "videoverse_subquestion_metrics",
]
