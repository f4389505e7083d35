"""From findings, computed or imported, to a run and its folder."""

import platform
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from reelscore import __version__
from reelscore.benchmarks.base import Benchmark
from reelscore.results.findings import Findings
from reelscore.results.run import Run, write_run
from reelscore.results.scorecard import make_scorecard

_LIBRARIES = (
    "av",
    "numpy",
    "opencv-python-headless",
    "pillow",
    "timm",
    "torch",
    "torchvision",
    "transformers",
)


def publish(
    benchmark: Benchmark,
    findings: Findings,
    folder: Path | None,
    *,
    started: datetime | None = None,
) -> Run:
    """Add the findings up, and write the run folder if there is one."""
    scorecard = make_scorecard(benchmark.id, benchmark.name, benchmark.scoring, findings)
    now = datetime.now(UTC)
    scorecard["run"] |= {
        "started_at": (started or now).isoformat(timespec="seconds"),
        "duration_seconds": round((now - (started or now)).total_seconds(), 3),
    }
    scorecard["protocol"] = {"versions": _versions()} | scorecard["protocol"]
    run = Run(scorecard, findings.rows, findings.videos, folder)
    if folder is not None:
        write_run(run, findings.files)
    return run


def _versions() -> dict[str, str]:
    versions = {"reelscore": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
