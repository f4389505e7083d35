"""How far each --precision moves the scores of real videos, with the real `lite` weights."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import clips
import harness
import reelscore

#: Real videos, with a model-labelled prompt and an object that each shows.
VIDEOS = {
    "hunyuanvideo-t2v-cat-grass-official.mp4": ("a cat walks on the grass", "cat"),
    "open-sora-plan-tokyo-street.mp4": ("a woman walks down a street in Tokyo", "person"),
    "ltx2-3-i2v-penguin.mp4": ("a penguin", "bird"),
    "unianimate-dit-human-animation.mp4": ("a person dances", "person"),
    "hunyuan-game-craft-village.mp4": ("a walk through a village", None),
    "hunyuanvideo-i2v-firework-official.mp4": ("a person holds a firework", None),
    "matrix-game-3-cityscape.mp4": ("a city", None),
    "neoverse-robot-tabletop.mp4": ("a robot arm over a table", None),
}
#: One or two for each network: DINOv2-small, SigLIP and DETR. OpenCV's flow has no precision.
DIMENSIONS = (
    "subject_consistency",
    "background_consistency",
    "overall_consistency",
    "appearance_style",
    "object_class",
)


def scores(flags: argparse.Namespace, folder: Path, precision: str) -> dict[str, list[float]]:
    run = reelscore.evaluate(
        "vbench",
        folder,
        manifest=folder / "manifest.json",
        custom=True,
        dimensions=DIMENSIONS,
        profile="lite",
        device=flags.device,
        precision=precision,
        cache=False,
    )
    if failed := [row.reason for row in run.rows if row.status == "failed"]:
        raise SystemExit(failed[0])
    rows = [row for row in run.rows if row.status == "scored"]
    return {name: [row.value for row in rows if row.metric_id == name] for name in DIMENSIONS}


def drifts(flags: argparse.Namespace, folder: Path) -> Iterator[list[object]]:
    exact = scores(flags, folder, "float32")
    others = [scores(flags, folder, precision) for precision in flags.precision]
    for name, values in exact.items():
        gaps = [np.subtract(other[name], values) for other in others]
        cells = [f"{gap.mean():+.5f} ({np.abs(gap).max():.5f})" for gap in gaps]
        yield [name, len(values), f"{np.mean(values):.5f}", *cells]


def main() -> None:
    flags = harness.parser(__doc__, peer=False)
    flags.add_argument("--precision", nargs="+", default=["float16", "bfloat16", "int8"])
    chosen = flags.parse_args()
    print(harness.hardware(chosen.device), end="\n\n")
    print("The change in the mean, and in brackets the largest change in one video.\n")
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), []
        for video, (prompt, thing) in VIDEOS.items():
            clips.cut(chosen.shared / "videos" / video, folder / video, (480, 270), 8, start=16)
            rows.append(
                {"video": video, "prompt": prompt, "object": thing, "style": "oil painting"}
            )
        (folder / "manifest.json").write_text(json.dumps(rows))
        harness.print_table(["", "Videos", "float32", *chosen.precision], drifts(chosen, folder))


if __name__ == "__main__":
    main()
