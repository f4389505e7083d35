"""How often intervals hold the truth, and how often one generator is called two. Seeded."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from harness import print_table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import generators

PROMPTS = (5, 10, 20, 75)
TOTALS = ("quality_score", "semantic_score", "total_score")


def by_kind(simulate: Callable[..., float], videos: int, trials: int) -> None:
    print_table(
        ["Scores", *(f"{count} prompts" for count in PROMPTS)],
        (
            [name]
            + [f"{simulate(kind, prompts=n, videos=videos, trials=trials):.1%}" for n in PROMPTS]
            for name, kind in generators.KINDS.items()
        ),
    )


def whole_suite(prompts: int | None, trials: int) -> None:
    held = generators.coverage_of_totals(prompts=prompts, trials=trials, totals=TOTALS)
    alarms = generators.false_alarms_of_suite(prompts=prompts, trials=trials)
    row = [prompts or "as in the suite", *(f"{share:.1%}" for share in (*held.values(), alarms))]
    print_table(["Prompts per group", *TOTALS, "Called different on any metric"], [row])


PARTS: dict[str, Callable[[], None]] = {
    "coverage-1-video": lambda: by_kind(generators.coverage_of_mean, 1, 2000),
    "coverage-5-videos": lambda: by_kind(generators.coverage_of_mean, 5, 2000),
    "false-alarms": lambda: by_kind(generators.false_alarms_of_mean, 2, 2000),
    "small-suite": lambda: whole_suite(5, 1000),
    "full-suite": lambda: whole_suite(None, 1000),
}


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--only", choices=PARTS, help="one table; each takes a few minutes at most")
    only = flags.parse_args().only
    for name in [only] if only else PARTS:
        print(f"{name}\n")
        PARTS[name]()


if __name__ == "__main__":
    main()
