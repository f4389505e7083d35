"""Which frames of a video a metric looks at."""

from itertools import pairwise

import numpy as np


def middles(frames: int, count: int) -> list[int]:
    """The middle frame of each of `count` equal parts. A short video repeats its last."""
    edges = np.linspace(0, frames, min(count, frames) + 1).astype(int)
    chosen = [int(start + end - 1) // 2 for start, end in pairwise(edges)]
    return chosen + chosen[-1:] * (count - len(chosen))


def spanning(frames: int, count: int) -> list[int]:
    """At most `count` frames, evenly spaced from the first to the last."""
    return [round(place) for place in np.linspace(0, frames - 1, min(count, frames))]
