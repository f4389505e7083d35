"""VBench-Long: speed against the reference, and how memory and time follow a video's length.

python perf/long_video.py speed --peer PYTHON --reference VBENCH_CHECKOUT --checkpoints DIR
python perf/long_video.py length [--dimension NAME ...] [--profile lite]
"""

import json
import os
import shutil
import tempfile
from itertools import cycle, islice
from pathlib import Path

import av

import harness

VIDEOS = ("hunyuan-game-craft-village.mp4", "hunyuan-world-voyager-case1.mp4")
DIMENSIONS = ("temporal_flickering", "subject_consistency")
LONG_VIDEO = "matrix-game-2-official-universal.mp4"


def speed(flags, folder):
    """Both sides fuse with DINO, which the reference runs across clips even with fusion off."""
    videos = folder / "videos"
    videos.mkdir()
    for name in flags.video or VIDEOS:
        shutil.copy(flags.shared / "videos" / name, videos)
    dimensions = [word for name in DIMENSIONS for word in ("--dimension", name)]
    recipe = ["--custom", "--fast-subject", "dino"]
    ours = harness.reelscore(flags, "vbench-long", videos, *recipe, *dimensions)
    # Second, because it leaves its clips among the videos.
    script = Path(__file__).with_name("long_reference.py")
    where = [flags.reference, videos, folder, "--device", flags.device]
    theirs = harness.peer(flags, script, *where, *dimensions)

    own = json.loads(ours.stdout)["metrics"]["per_metric"]
    other = json.loads((folder / "results_eval_results.json").read_text())
    sides = {
        "VBench": (theirs, [other[name][0] for name in DIMENSIONS]),
        "reelscore": (ours, [own[name]["normalized_score"] for name in DIMENSIONS]),
    }
    harness.print_table(
        ["", "Seconds", "Speed", "Peak GB", *DIMENSIONS],
        (
            [side, run.seconds, theirs.seconds / run.seconds, run.peak_gb]
            + [f"{score:.7f}" for score in scores]
            for side, (run, scores) in sides.items()
        ),
    )


def write_720p(source, path, seconds, fps):
    """Generated footage, enlarged and repeated."""
    with av.open(str(source)) as file:
        frames = list(file.decode(video=0))
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", rate=fps, options={"preset": "ultrafast"})
        stream.width, stream.height = 1280, 720
        for index, frame in enumerate(islice(cycle(frames), seconds * fps)):
            large = frame.reformat(1280, 720)
            large.pts, large.time_base, large.pict_type = index, 1 / stream.average_rate, 0
            file.mux(stream.encode(large))
        file.mux(stream.encode())


def children_cpu_seconds():
    """Unlike the time on the clock, this holds on a busy machine."""
    return os.times().children_user + os.times().children_system


def length(flags, folder):
    options = ["--custom", "--profile", flags.profile, "--clips", flags.clips]
    options += ["--dimension", ",".join(flags.dimension or DIMENSIONS)]

    def rows():
        first = None
        for seconds in flags.seconds:
            path = folder / f"{seconds}.mp4"
            write_720p(flags.shared / "videos" / LONG_VIDEO, path, seconds, flags.fps)
            before = children_cpu_seconds()
            run = harness.reelscore(flags, "vbench-long", path, *options)
            cpu = children_cpu_seconds() - before
            first = first or (run.peak_gb, cpu)
            memory = [run.peak_gb, run.peak_gb / first[0]]
            time = [cpu, cpu / first[1], run.seconds]
            yield [seconds, seconds * flags.fps, *memory, *time]

    header = ["Length, s", "Frames", "Peak GB", "Ratio", "CPU seconds", "Ratio", "Seconds"]
    harness.print_table(header, rows())


if __name__ == "__main__":
    parser = harness.parser(__doc__)
    parser.add_argument("part", choices=["speed", "length"])
    parser.add_argument("--reference", type=Path, help="speed: a checkout of VBench")
    parser.add_argument("--video", action="append", help="speed: a file among the shared videos")
    parser.add_argument("--dimension", action="append", help="length: what to score")
    parser.add_argument("--profile", default="official", help="length")
    parser.add_argument("--clips", default="reencode", help="length")
    parser.add_argument("--fps", type=int, default=24, help="length")
    parser.add_argument("--seconds", type=int, nargs="+", default=[30, 300], help="length")
    flags = parser.parse_args()
    if flags.part == "speed" and not flags.reference:
        parser.error("speed needs --reference")
    print(harness.hardware(flags.device), end="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        {"speed": speed, "length": length}[flags.part](flags, Path(folder))
