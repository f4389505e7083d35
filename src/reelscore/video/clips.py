"""Where VBench-Long cuts a video."""

from collections.abc import Sequence
from itertools import pairwise


def clip_rate(fps: float) -> int:
    """The whole frame rate that clips are measured in and stamped with: 29.97 becomes 29."""
    return max(1, int(fps))


def scene_spans(frame_count: int, cuts: Sequence[int]) -> list[range]:
    """The frames of each scene, given the first frame of every scene but the first."""
    return [range(start, stop) for start, stop in pairwise([0, *cuts, frame_count])]


def clip_spans(scene: range, length: int) -> list[range]:
    """Consecutive clips of `length` frames.

    Leftover frames get a last clip of full length, which overlaps the one before. A scene
    shorter than `length` is one short clip.
    """
    if len(scene) <= length:
        return [scene]
    last = scene.stop - length
    return [range(start, start + length) for start in (*range(scene.start, last, length), last)]
