"""How often key frames catch a brief event that is drawn into real videos, and what they cost.

The event is a pale square, shown for 3 frames at a seeded time and place. Videos are shrunk
first, which changes little: the selector looks at thumbnails.
"""

import time
import tracemalloc
from itertools import islice

import av
import cv2
import numpy as np

from harness import hardware, parser, print_table
from reelscore.video.key_frames import KeyFrameSelector
from reelscore.video.sampling import spanning

SIDE, FEWEST_FRAMES, MOST_FRAMES, TRIALS = 96, 72, 240, 10


def shrunk(path):
    with av.open(str(path)) as container:
        frames = islice(container.decode(video=0), MOST_FRAMES)
        return np.stack(
            [f.reformat(SIDE, SIDE, "rgb24", interpolation="AREA").to_ndarray() for f in frames]
        )


def select(frames, count, budget):
    selector = KeyFrameSelector(count, budget)
    for index, frame in enumerate(frames):
        selector.offer(index, frame)
    return set(selector.kept())


def catches(videos, budget, side):
    rng, caught = np.random.default_rng(0), []
    for video in videos * TRIALS:
        start, (top, left) = rng.integers(len(video) - 2), rng.integers(SIDE - side, size=2)
        marked, event = video.copy(), set(range(start, start + 3))
        marked[start : start + 3, top : top + side, left : left + side] = (255, 240, 160)
        choices = spanning(len(video), budget), select(marked, len(video), budget)
        caught.append([not event.isdisjoint(chosen) for chosen in choices])
    shares = (f"{share:.0%}" for share in np.mean(caught, axis=0))
    return budget, f"{(side / SIDE) ** 2:.0%}", len(caught), *shares


def cost(video, count):
    large = [cv2.resize(frame, (1280, 720)) for frame in video[:24]]
    tracemalloc.start()
    started = time.process_time()
    select((large[index % len(large)] for index in range(count)), count, 24)
    seconds, (_, peak) = time.process_time() - started, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return count, 1000 * seconds / count, round(peak / 1e6)


def main():
    flags = parser(__doc__, peer=False).parse_args()
    cv2.setNumThreads(1)
    videos = map(shrunk, sorted((flags.shared / "videos").glob("*.mp4")))
    videos = [video for video in videos if len(video) >= FEWEST_FRAMES]
    print(f"{hardware()}; {len(videos)} videos\n")
    print_table(
        ("Budget", "Event's share of the frame", "Trials", "Even sampling", "Key frames"),
        (catches(videos, budget, side) for budget in (8, 24) for side in (10, 30)),
    )
    print_table(
        ("Frames of 1280 x 720", "CPU ms a frame", "Peak MB"),
        (cost(videos[0], count) for count in (240, 2400)),
    )


if __name__ == "__main__":
    main()
