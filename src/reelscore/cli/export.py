"""`reelscore export`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from reelscore.cli.output import say

log = logging.getLogger(__name__)


def command(
    run: Annotated[
        Path, typer.Argument(metavar="RUN", help="A run of vbench, vbench-long or vbench-i2v.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="ZIP", help="Default: RUN-submission.zip."),
    ] = None,
) -> None:
    """Pack a whole, official run for VBench's leaderboard."""
    from reelscore.api.export import export
    from reelscore.results.run import load_run

    loaded = load_run(run)
    path = export(loaded, output)
    for warning in loaded.scorecard.get("warnings", ()):
        log.warning("%s", warning)
    log.info("The leaderboard will compute a total of %.2f%%.", 100 * loaded.scores["total_score"])
    say(str(path))
