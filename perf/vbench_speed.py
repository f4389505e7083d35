"""VBench's dimensions beside the reference: each alone, the seven of quality, and all 16.

Both sides get the same small suite, in which, as in the official one, each group of dimensions has
videos of its own. Without --peer, only reelscore is timed.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import clips
import harness

CAT = "hunyuanvideo-t2v-cat-grass-official.mp4"
# Seeded RAFT sees about 5 pixels of motion in anything, and the threshold follows the short side.
# These two have one area, and are moving and still both to the eye and to the seeded checkpoint.
MOVING = (CAT, (352, 198), 16)
STILL = ("longcat.mp4", (264, 264), 16)
# In larger frames seeded GRiT finds so many boxes that the reference takes minutes for each frame.
SMALL = (CAT, (256, 144), 48)

CLOCK_AND_VASE = {"object_a": "clock", "object_b": "vase", "relationship": "on the left of"}
#: Prompt, clips, and each dimension with its target: something that the seeded checkpoints find.
GROUPS: list[tuple[str, list[Any], dict[str, Any]]] = [
    (
        "a cat walking",
        [MOVING, STILL],
        dict.fromkeys(("subject_consistency", "dynamic_degree", "motion_smoothness")),
    ),
    ("a lawn", [MOVING, STILL], {"background_consistency": None}),
    ("a cat on grass", [MOVING, STILL], dict.fromkeys(("aesthetic_quality", "imaging_quality"))),
    ("a still frame", [MOVING, STILL], {"temporal_flickering": None}),
    ("a cat in the sun", [MOVING], {"overall_consistency": None}),
    ("a cat, zoom in", [MOVING], {"temporal_style": None}),
    ("A person is drinking beer", [MOVING], {"human_action": None}),
    ("a cat, oil painting", [MOVING], {"appearance_style": {"appearance_style": "oil painting"}}),
    ("fjord", [SMALL], {"scene": {"scene": {"scene": "fjord"}}}),
    ("a clock", [SMALL], {"object_class": {"object": "clock"}}),
    ("an orange and a clock", [SMALL], {"multiple_objects": {"object": "orange and clock"}}),
    ("a blue clock", [SMALL], {"color": {"color": "blue"}}),
    ("left of a vase", [SMALL], {"spatial_relationship": {"spatial_relationship": CLOCK_AND_VASE}}),
]
DIMENSIONS = [name for _, _, targets in GROUPS for name in targets]
QUALITY = DIMENSIONS[:7]
OBJECTS = DIMENSIONS[-5:]


def write_suite(source: Path, folder: Path, repeats: int) -> Path:
    """The videos, and a suite file that both sides read."""
    entries = []
    for prompt, kinds, targets in GROUPS:
        videos = [
            clips.cut(source / name, folder / f"{prompt}-{index}.mp4", size, frames, start=start)
            for index, (start, (name, size, frames)) in enumerate(
                (4 * repeat, kind) for repeat in range(repeats) for kind in kinds
            )
        ]
        entries.append(
            {
                "prompt_en": prompt,
                "dimension": list(targets),
                "auxiliary_info": {name: target for name, target in targets.items() if target},
                "video_list": [str(video) for video in videos],
            }
        )
    suite = folder.with_suffix(".json")
    suite.write_text(json.dumps(entries))
    return suite


@dataclass(frozen=True)
class Side:
    seconds: float
    peak_gb: float
    scores: dict[str, float]


class Benchmark:
    def __init__(self, flags: argparse.Namespace, folder: Path) -> None:
        self._flags, self._folder = flags, folder
        self._suite = write_suite(flags.shared / "videos", folder, flags.repeats)
        self._reference: dict[str, tuple[harness.Measured, dict[str, float]]] = {}

    def ours(self, names: Sequence[str], precision: str) -> Side:
        # The reference's static filter is a separate command, and is not timed on either side.
        run = harness.reelscore(
            self._flags,
            *("vbench", self._folder, "--suite", self._suite, "--no-static-filter"),
            *("--dimension", ",".join(names), "--precision", precision),
        )
        metrics = json.loads(run.stdout)["metrics"]["per_metric"]
        return Side(run.seconds, run.peak_gb, {name: metrics[name]["raw_score"] for name in names})

    def reference(self, names: Sequence[str]) -> Side:
        """It shares nothing between dimensions but its imports, so each is run only once."""
        script = Path(__file__).with_name("vbench_reference.py")
        for name in names:
            if name not in self._reference:
                flags = argparse.Namespace(**vars(self._flags))
                flags.peer = (name in OBJECTS and flags.objects_peer) or flags.peer
                run = harness.peer(flags, script, flags.device, name, self._suite)
                self._reference[name] = run, json.loads(run.stdout.splitlines()[-1])
        runs = [self._reference[name] for name in names]
        imports = min(run.seconds - said["seconds"] for run, said in runs)
        return Side(
            imports + sum(said["seconds"] for _, said in runs),
            max(run.peak_gb for run, _ in runs),
            {name: self._reference[name][1]["score"] for name in names},
        )

    def row(self, label: str, names: Sequence[str], precision: str = "float32") -> list[object]:
        ours = self.ours(names, precision)
        if not self._flags.peer:
            return [label, "", ours.seconds, "", "", ours.peak_gb, ""]
        theirs = self.reference(names)
        gaps = [
            float("inf") if (score := ours.scores[name]) is None else score - theirs.scores[name]
            for name in names
        ]
        times = theirs.seconds, ours.seconds, theirs.seconds / ours.seconds
        return [label, *times, theirs.peak_gb, ours.peak_gb, f"{max(map(abs, gaps)):.0e}"]

    def rows(self) -> Iterator[list[object]]:
        chosen = self._flags.dimension
        for name in [] if self._flags.together else chosen:
            yield self.row(name, [name])
        if set(QUALITY) < set(chosen):
            yield self.row("the seven of quality", QUALITY)
        for precision in self._flags.precision if len(chosen) > 1 else []:
            yield self.row(f"all {len(chosen)}, {precision}", chosen, precision)


def main() -> None:
    flags = harness.parser(__doc__)
    flags.add_argument(
        "--objects-peer",
        type=Path,
        help="another Python for GRiT, which needs detectron2, and scene",
    )
    flags.add_argument(
        "--dimension", nargs="+", choices=DIMENSIONS, default=DIMENSIONS, metavar="D"
    )
    flags.add_argument(
        "--precision", nargs="+", default=["float32"], help="for the run of them all"
    )
    flags.add_argument("--together", action="store_true", help="leave out each dimension alone")
    flags.add_argument("--repeats", type=int, choices=(1, 2), default=1, help="of each clip")
    chosen = flags.parse_args()
    print(harness.hardware(chosen.device), end="\n\n")
    header = ["", "Reference, s", "reelscore, s", "Ratio", "Reference, GB", "reelscore, GB"]
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(chosen, Path(folder, "videos"))
        harness.print_table([*header, "Largest score gap"], benchmark.rows())


if __name__ == "__main__":
    main()
