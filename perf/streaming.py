"""What streaming buys: flickering beside a bare decode, and memory at ten times the length."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import clips
import harness
from vbench_speed import QUALITY

BARE_DECODE = """
import av, pathlib, sys
for path in pathlib.Path(sys.argv[1]).iterdir():
    with av.open(path) as video:
        for frame in video.decode(video=0):
            frame.to_ndarray(format="rgb24")
"""
LONG_VIDEO = "matrix-game-2-official-universal.mp4"
#: Profile, dimensions, frame size and the shorter length.
LENGTHS = (
    ("lite", ["temporal_flickering"], (1280, 704), 59),
    ("lite", QUALITY[:4] + QUALITY[6:], (640, 352), 32),
    ("official", QUALITY, (320, 176), 16),
)


def flickering(flags: argparse.Namespace, folder: Path) -> Iterator[list[object]]:
    """The best of three, in turns: these runs are short enough for noise to matter."""
    arguments = "vbench", folder, "--custom", "--dimension", "temporal_flickering"
    for copies in (1, 4):  # The second row shows how much of the first is start-up.
        for source, copy in product((flags.shared / "videos").glob("*.mp4"), range(copies)):
            shutil.copyfile(source, folder / f"{source.stem}-{copy}.mp4")
        pairs = [
            (
                harness.measure([sys.executable, "-c", BARE_DECODE, folder]).seconds,
                harness.reelscore(flags, *arguments).seconds,
            )
            for _ in range(3)
        ]
        bare, ours = map(min, zip(*pairs, strict=True))
        yield [len(list(folder.iterdir())), bare, ours, ours / bare]


def memory(flags: argparse.Namespace, folder: Path) -> Iterator[list[object]]:
    for profile, names, size, frames in LENGTHS:
        arguments = "--custom", "--profile", profile, "--dimension", ",".join(names)
        peaks = []
        for length in (frames, 10 * frames):
            clips.cut(flags.shared / "videos" / LONG_VIDEO, folder / "clip.mp4", size, length)
            peaks.append(harness.reelscore(flags, "vbench", folder, *arguments).peak_gb)
        label = names[0] if len(names) == 1 else f"{profile}, {len(names)} quality dimensions"
        yield [label, "{}x{}".format(*size), frames, *peaks, peaks[1] / peaks[0]]


def main() -> None:
    parts = {
        "flickering": (flickering, ["Videos", "Bare decode, s", "reelscore, s", "Ratio"]),
        "memory": (memory, ["", "Size", "Frames", "Peak, GB", "Ten times as long, GB", "Ratio"]),
    }
    flags = harness.parser(__doc__, peer=False)
    flags.add_argument("--only", choices=parts)
    chosen = flags.parse_args()
    print(harness.hardware(chosen.device), end="\n\n")
    for name, (rows, header) in parts.items():
        if chosen.only in (None, name):
            with tempfile.TemporaryDirectory() as folder:
                harness.print_table(header, rows(chosen, Path(folder)))


if __name__ == "__main__":
    main()
