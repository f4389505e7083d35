from dataclasses import dataclass
from pathlib import Path

from reelscore.benchmarks.judged.options import JudgeOptions
from reelscore.benchmarks.options import option


@dataclass(frozen=True)
class Options(JudgeOptions):
    experiments: Path | None = option(
        None, "A table of your own experiments, or data.csv for the authors' sheet."
    )
    ready_only: bool = option(
        False, 'Only rows that are "Done"; of data.csv, if no table is given.'
    )
    authors: str | None = option(None, "Only rows by these authors.", metavar="A,B")
    first_run: bool = option(False, "Only the first run of each experiment, as WorldFoundry does.")
    images: Path | None = option(None, "The folder of input images, for image-to-video rows.")
    reference_videos: Path | None = option(None, "A folder of real videos, named vid_<id>_ref.")
    checklist: bool = option(False, "Have the judge write a checklist for each prompt, and use it.")
    checklists: Path | None = option(None, "A folder of your own checklist_<id>.json files.")
    evidence: bool = option(False, "Give the judge hints from detection, tracking and flow.")
