"""Choose a video's key frames while it streams past, holding little more than the budget."""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from reelscore.video.sampling import spanning

Frame = NDArray[np.uint8]
Thumbnail = NDArray[np.float32]

THUMBNAIL_SIDE = 48
# Distances are root-mean-square differences between thumbnails, in levels of 255.
NOISE = 1.0
# A frame is sudden when it is this many times as new as the frames before it usually were.
SUDDEN = 2.0
RECENT_FRAMES = 8


@dataclass
class _Candidate:
    index: int
    pixels: Frame
    thumbnail: Thumbnail
    novelty: float = 0.0
    usual_novelty: float = 0.0

    @property
    def surprise(self) -> float:
        return self.novelty / (self.usual_novelty + NOISE)


class KeyFrameSelector:
    """Keeps `budget` (2 or more) of a video's `count` frames, which `offer` gets in order.

    Half of the budget is spread evenly from the first frame to the last. Up to half of the rest
    goes to the most sudden changes. What remains goes where the picture drifts most: whenever
    there is one frame too many, one of the two most alike neighbours is dropped.
    """

    def __init__(self, count: int, budget: int) -> None:
        spread = count if count <= budget else max(2, (budget + 1) // 2)
        self.coverage = frozenset(spanning(count, spread))
        self._spare = budget - spread
        # The opening frames have no past to be judged by, so they wait for one another.
        self._opening = min(RECENT_FRAMES, count - 1)
        self._even_gap = count / budget
        self._kept: list[_Candidate] = []
        self._recent: deque[Thumbnail] = deque(maxlen=RECENT_FRAMES)
        self._recent_novelty: deque[float] = deque(maxlen=RECENT_FRAMES)

    def offer(self, index: int, frame: Frame) -> None:
        """Consider the next frame, [h, w, 3]."""
        newest = _Candidate(index, frame, _thumbnail(frame))
        self._kept.append(newest)
        self._rate(newest)
        while index >= self._opening and len(self._optional()) > self._spare:
            dropped = self._most_redundant()
            self._kept = [each for each in self._kept if each is not dropped]
        if self._kept[-1] is newest:
            newest.pixels = frame.copy()  # a view would keep its whole chunk alive

    def kept(self) -> dict[int, Frame]:
        """The frames chosen so far, by index, in order."""
        return {each.index: each.pixels for each in self._kept}

    def sudden(self) -> list[int]:
        """Indices of the frames that are kept because they came suddenly."""
        abrupt = [each for each in self._optional() if each.surprise >= SUDDEN]
        abrupt.sort(key=lambda each: -each.surprise)
        return sorted(each.index for each in abrupt[: (self._spare + 1) // 2])

    def _optional(self) -> list[_Candidate]:
        return [each for each in self._kept if each.index not in self.coverage]

    def _rate(self, newest: _Candidate) -> None:
        """Set how new a frame is, and how new frames have lately been.

        New means unlike every recent frame, so a flash counts and the return from it does not.
        """
        if self._recent:
            newest.novelty = min(_distance(newest.thumbnail, each) for each in self._recent)
            self._recent_novelty.append(newest.novelty)
            # Above the median, which is zero in video that shows each frame twice.
            usual = sorted(self._recent_novelty)[len(self._recent_novelty) * 2 // 3]
            for each in self._kept if newest.index <= self._opening else [newest]:
                each.usual_novelty = usual
        self._recent.append(newest.thumbnail)

    def _most_redundant(self) -> _Candidate:
        """The unprotected frame nearest to a neighbour; of a pair, the less distinct one."""
        protected = self.coverage.union(self.sudden())
        gaps = [self._gap(earlier, later) for earlier, later in pairwise(self._kept)]
        # The newest frame has no later neighbour yet, so it loses ties with the one before it.
        sides = [gaps[max(place - 1, 0) : place + 1] for place in range(len(self._kept))]
        places = [place for place, each in enumerate(self._kept) if each.index not in protected]
        return self._kept[min(places, key=lambda place: (min(sides[place]), max(sides[place])))]

    def _gap(self, earlier: _Candidate, later: _Candidate) -> float:
        # Time counts a little, so that a still video is covered evenly.
        elapsed = (later.index - earlier.index) / self._even_gap
        return _distance(earlier.thumbnail, later.thumbnail) + NOISE * elapsed


def _thumbnail(frame: Frame) -> Thumbnail:
    import cv2  # Not at the top: importing results loads the judged benchmarks, and must be quick.

    size = (THUMBNAIL_SIDE, THUMBNAIL_SIDE)
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA).astype(np.float32)


def _distance(first: Thumbnail, second: Thumbnail) -> float:
    return float(np.sqrt(np.square(first - second).mean()))
