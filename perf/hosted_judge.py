"""All 1,093 VideoVerse calls against a loopback server that takes a second for each.

The 300 videos are the shared MP4 files in turn, each made distinct so that no reply is reused.
`--concurrency 1` measures the baseline, which takes 19 minutes.
"""

import itertools
import json
import os
import sys
import tempfile
from pathlib import Path

from harness import hardware, measure, parser, print_table
from reelscore.benchmarks.videoverse.suite import read_suite

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.judge_server import PROVIDERS, JudgeServer


def make_videos(shared, folder):
    sources = itertools.cycle(sorted((shared / "videos").glob("*.mp4")))
    for key, source in zip(read_suite(), sources, strict=False):
        padding = (8 + len(key)).to_bytes(4) + b"free" + key.encode()  # a box that players skip
        (folder / f"{key}.mp4").write_bytes(source.read_bytes() + padding)


def answer(call):
    return "<output>A,B</output>" if "<output>" in call.text else "Yes"


def runs(videos, provider, concurrency):
    """A run on an empty cache, and the same again."""
    with tempfile.TemporaryDirectory() as home, JudgeServer(answer, 1.0, False) as server:
        command = [sys.executable, "-m", "reelscore", "run", "videoverse", videos, "--json"]
        command += ["--judge", f"{provider}:judge", "--concurrency", concurrency]
        command += ["--output-dir", Path(home, "run")]
        for name in ("first", "rerun"):
            before = len(server.calls)
            took = measure(command, server.environment | {"REELSCORE_HOME": home})
            scored = json.loads(took.stdout)["coverage"]["scored"]
            calls = len(server.calls) - before
            yield provider, concurrency, name, scored, calls, took.seconds, took.peak_gb


def main():
    options = parser(__doc__, peer=False)
    options.add_argument("--provider", nargs="+", choices=PROVIDERS, default=PROVIDERS)
    options.add_argument("--concurrency", type=int, default=32)
    flags = options.parse_args()
    os.environ["REELSCORE_SUITES"] = str(flags.shared / "suites")
    print(hardware(), end="\n\n")
    with tempfile.TemporaryDirectory() as videos:
        make_videos(flags.shared, Path(videos))
        print_table(
            ["Provider", "Concurrency", "Run", "Videos", "Calls", "Seconds", "Peak GB"],
            (row for name in flags.provider for row in runs(videos, name, flags.concurrency)),
        )


if __name__ == "__main__":
    main()
