"""Time imports of the reference cases, from the start of the process to the finished report.

python perf/importing.py
"""

import compileall
import json
import statistics
import sys
import tempfile
from pathlib import Path

import reelscore
from harness import hardware, measure, parser, print_table

CASES = {
    "videoverse": "videoverse-full",
    "videoscience": "videoscience-judge-json",
    "vbench-long": "vbench-long",
}


def commands(case: Path, benchmark: str) -> dict[str, list[object]]:
    args = json.loads((case / "args.json").read_text())
    results, runner = case / args["input"], args["benchmark"]
    given = ["--official-results-path", results]
    return {
        f"import {benchmark}": ["import", benchmark, results],
        f"runner {runner}": ["runner", runner, *given],
        f"zoo benchmark-run ({runner})": ["zoo", "benchmark-run", "--benchmark-id", runner, *given],
    }


def row(label: str, arguments: list[object], shared: Path, repeats: int) -> list[object]:
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as output:
            command = [sys.executable, "-m", "reelscore", *arguments, "--output-dir", output]
            runs.append(measure(command, {"REELSCORE_SUITES": shared / "suites"}))
    seconds = [run.seconds for run in runs]
    peak = round(1000 * max(run.peak_gb for run in runs))
    return [label, statistics.median(seconds), max(seconds), peak]


def main() -> None:
    flags = parser(__doc__, peer=False)
    flags.add_argument("--repeats", type=int, default=5)
    flags.add_argument("--only", choices=list(CASES), help="one benchmark")
    args = flags.parse_args()
    # An installed package has its bytecode; a checkout may not.
    compileall.compile_dir(Path(reelscore.__file__).parent, quiet=1)
    print(hardware(), end="\n\n")
    print_table(
        ["Command", "Median, s", "Slowest, s", "Peak, MB"],
        (
            row(label, arguments, args.shared, args.repeats)
            for benchmark, name in CASES.items()
            if args.only in (None, benchmark)
            for label, arguments in commands(
                args.shared / "reference/import" / name, benchmark
            ).items()
        ),
    )


if __name__ == "__main__":
    main()
