"""How often intervals hold the truth, and how often one generator is called two. Seeded."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from harness import print_table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import generators

PROMPTS = (5, 10, 20, 75, 300)


def by_kind(simulate: Callable[..., float], videos: int, trials: int) -> None:
    print_table(
        ["Scores", *(f"{count} prompts" for count in PROMPTS)],
        (
            [name]
            + [f"{simulate(kind, prompts=n, videos=videos, trials=trials):.1%}" for n in PROMPTS]
            for name, kind in generators.KINDS.items()
        ),
    )


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--trials", type=int, default=2000, help="half as many for whole suites")
    trials = flags.parse_args().trials

    for videos in (1, 5):
        print(f"Intervals that hold the truth, videos per prompt: {videos}\n")
        by_kind(generators.coverage_of_mean, videos, trials)
    print("Halves of one generator called different, two videos per prompt in each\n")
    by_kind(generators.false_alarms_of_mean, 2, trials)

    totals = ("quality_score", "semantic_score", "total_score")
    print("VBench: intervals that hold the truth, and halves called different on any metric\n")
    rows = []
    for prompts in (5, 20, None):
        held = generators.coverage_of_totals(prompts=prompts, trials=trials // 2, totals=totals)
        alarms = generators.false_alarms_of_suite(prompts=prompts, trials=trials // 2)
        rows.append([prompts or "all", *(f"{share:.1%}" for share in (*held.values(), alarms))])
    print_table(["Prompts per group", *totals, "Called different"], rows)


if __name__ == "__main__":
    main()
