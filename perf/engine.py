"""The engine's own costs: start-up, a cached run, growth with the number of videos, and workers.

The videos for the first three are tiny, so that what is timed is the engine and not a network.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

import harness

COMMAND = [sys.executable, "-m", "reelscore"]
SUITE_VIDEOS = 4730
QUICK = "temporal_flickering,dynamic_degree,motion_smoothness"


def write_videos(folder: Path, count: int, source: Path) -> None:
    """Copies that differ by a padding box, so that each has its own hash. Five to a prompt."""
    folder.mkdir()
    data = source.read_bytes()
    for number in range(count):
        padding = b"\0\0\0\x0cfree" + number.to_bytes(4)
        (folder / f"prompt {number // 5}-{number % 5}.mp4").write_bytes(data + padding)


def write_tiny(path: Path) -> None:
    noise = np.random.default_rng(0).integers(0, 256, (32, 64, 3), dtype=np.uint8)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 8)
        stream.width, stream.height = 48, 32
        for step in range(8):
            frame = np.ascontiguousarray(noise[:, step : step + 48])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())


def scale(work: Path) -> Iterator[tuple[str, float, float]]:
    times = [harness.measure([*COMMAND, "--help"]) for _ in range(5)]
    yield "`--help`, median of 5", statistics.median(t.seconds for t in times), times[0].peak_gb
    write_tiny(work / "tiny.mp4")
    for count in (SUITE_VIDEOS // 10, SUITE_VIDEOS):
        write_videos(work / str(count), count, work / "tiny.mp4")
        time.sleep(2)  # The hash of a file that has only just been written is not remembered.
        command = [*COMMAND, "run", "vbench", work / str(count), "--custom", "--profile", "lite"]
        command += ["--dimension", QUICK, "--device", "cpu"]
        for state in ("first run", "cached"):
            folder = ["--output-dir", work / f"{state} {count}"]
            run = harness.measure([*command, *folder], {"REELSCORE_HOME": work / f"home {count}"})
            yield f"{count:,} videos, 3 dimensions, {state}", run.seconds, run.peak_gb


def main() -> None:
    parser = harness.parser(__doc__, peer=False)
    parser.add_argument("--only", choices=("scale", "workers"))
    flags = parser.parse_args()
    print(harness.hardware(flags.device), end="\n\n")
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        if flags.only != "workers":
            harness.print_table(("Case", "Seconds", "Peak GB"), scale(work))
        if flags.only != "scale":
            (work / "real").mkdir()
            for name in ("astra_02", "gen3c", "lingbot-world", "wan2-2"):
                shutil.copy(flags.shared / "videos" / f"{name}.mp4", work / "real")
            arguments = ["vbench", work / "real", "--custom", "--profile", "lite", "--workers"]
            runs = ((count, harness.reelscore(flags, *arguments, count)) for count in (1, 2))
            rows = ((count, run.seconds, run.peak_gb) for count, run in runs)
            harness.print_table(("Workers", "Seconds", "Peak GB"), rows)


if __name__ == "__main__":
    main()
