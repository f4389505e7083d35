"""What intervals and the report add to a run of 4,730 videos, and how soon its page is usable.

The rows are made up, with timelines of 49 frames where the real metrics keep one. `suite` has
VBench's groups of prompts; `custom` scores every video on ten dimensions under a prompt of its own,
the most that a run of this size can hold. Needs the `dev` extra and Chromium on the PATH.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from PIL import Image

from harness import hardware, parser, print_table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from reelscore.api.compare import compare
from reelscore.api.report import write_report
from reelscore.benchmarks.vbench.totals import QUALITY, SCORING
from reelscore.results.intervals import intervals
from reelscore.results.rows import Row, VideoEntry, timeline
from reelscore.results.run import Run
from support.browser import chromium
from support.generators import KINDS, rows_of, run_of, vbench_rows
from support.videos import moving, write_video

VIDEOS, FRAMES = 4730, 49
TIMELINES = (*QUALITY, "appearance_style")


def layouts(random: np.random.Generator) -> Iterator[tuple[str, list[list[Row]]]]:
    """Two runs of each layout. The groups hold 946 prompts, with five videos each."""
    yield "suite", vbench_rows(random, runs=2)
    kind = KINDS["crowded against 1"]
    dimensions = (*QUALITY, "human_action", "temporal_style", "overall_consistency")
    runs = [
        [row for key in dimensions for row in rows_of(key, kind.levels(random, VIDEOS))]
        for _ in range(2)
    ]
    yield "custom", runs


def with_files(rows: list[Row], folder: Path, random: np.random.Generator) -> Run:
    frames = moving(FRAMES, 72, 128)
    clip = write_video(folder / "clip.mp4", frames)
    Image.fromarray(np.hstack(frames[::9])).save(folder / "strip.jpg")
    videos = []
    for name in dict.fromkeys(row.sample_id for row in rows):
        (path := folder / f"{name}.mp4").hardlink_to(clip)
        (folder / f"{name}.jpg").hardlink_to(folder / "strip.jpg")
        videos.append(VideoEntry(name, str(path), "", 128, 72, FRAMES, 8, "h264", f"{name}.jpg"))
    rows = [
        replace(row, evidence={"timeline": timeline(range(FRAMES), random.random(FRAMES))})
        if row.metric_id in TIMELINES
        else row
        for row in rows
    ]
    return replace(run_of(rows, SCORING), videos=videos, path=folder)


def seconds(work: Callable[[], Any], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def page_seconds(browser: Any, path: Path) -> tuple[float, float, float]:
    """To open the page and list its videos, to sort them again, and to have one playable."""
    page = browser.new_page()

    def load() -> None:
        page.goto(path.as_uri())
        page.locator("#list .open").first.click(trial=True)

    def open_video() -> None:
        page.click("#list .open")
        page.wait_for_function("() => document.querySelector('video').readyState > 0")

    steps = (load, lambda: page.select_option("[name=order]", "best"), open_video)
    opened, ordered, playable = (seconds(step, 1) for step in steps)
    page.close()
    return opened, ordered, playable


def measured(layout: str, rows: list[list[Row]], browser: Any, repeats: int) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        run = with_files(rows[0], Path(folder), np.random.default_rng(1))
        other = run_of(rows[1], SCORING)
        page = Path(folder) / "report.html"
        return [
            layout,
            len(run.videos),
            len(run.rows),
            seconds(lambda: intervals(SCORING, run.rows, run.scores), repeats),
            seconds(lambda: write_report(run), repeats),
            page.stat().st_size / 1e6,
            *map(median, zip(*(page_seconds(browser, page) for _ in range(repeats)), strict=True)),
            seconds(lambda: compare(run, other, output_dir=folder), 1),
        ]


def main() -> None:
    flags = parser(__doc__, peer=False)
    flags.add_argument("--repeats", type=int, default=3, help="the median of this many is shown")
    repeats = flags.parse_args().repeats
    header = ["Run", "Videos", "Rows", "Intervals (s)", "Report (s)", "Page (MB)"]
    header += ["Page usable (s)", "Sort (s)", "Open a video (s)", "Compare (s)"]
    with chromium() as browser:
        print(f"{hardware()}, Chromium {browser.version}\n")
        runs = layouts(np.random.default_rng(0))
        print_table(header, (measured(*layout, browser, repeats) for layout in runs))


if __name__ == "__main__":
    main()
