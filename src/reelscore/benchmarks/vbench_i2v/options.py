"""The options of `vbench-i2v`."""

from dataclasses import dataclass
from pathlib import Path

from reelscore.benchmarks.options import option
from reelscore.benchmarks.vbench.options import FamilyOptions


@dataclass(frozen=True)
class Options(FamilyOptions):
    ratio: str | None = option(
        None,
        "The crop of the suite's images that the videos were made from: 1-1, 8-5, 7-4, 16-9, "
        "or another between 1-1 and 16-9.",
        metavar="W-H",
    )
    images: Path | None = option(
        None,
        "The folder of input images, named like the videos; or of the suite's downloads.",
        metavar="DIR",
    )
    antialias: bool = option(
        False, "Antialias frames for the two image dimensions, as VBench does on newer torchvision."
    )
