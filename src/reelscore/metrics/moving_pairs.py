"""Counting the pairs of neighbouring frames in which something moves."""

import numpy as np

from reelscore.networks.profiles.motion import FlowEstimator
from reelscore.video.frames import Floats, Frames


def peak_motion(flow: Floats, share: float) -> float:
    """The mean length, in pixels, of the longest `share` of a flow's vectors."""
    squares = (np.square(flow[..., 0]) + np.square(flow[..., 1])).ravel()
    count = max(int(squares.size * share), 1)
    return float(np.sqrt(np.partition(squares, -count)[-count:]).mean(dtype=np.float64))


class MovingPairs:
    """Whether at least `needed` of `pairs` pairs have a peak motion above `threshold`.

    Flow is the costly part, so none is computed once the answer is known, unless `exhaustive`.
    """

    def __init__(
        self,
        flow: FlowEstimator,
        *,
        share: float,
        threshold: float,
        pairs: int,
        needed: int,
        exhaustive: bool,
    ) -> None:
        self._track = flow.follow(for_peaks=True)
        self._share, self._pairs, self._exhaustive = share, pairs, exhaustive
        self._started = False
        self.threshold, self.needed = threshold, needed
        self.motions: list[float] = []
        self.above = 0

    @property
    def enough(self) -> bool:
        return self.above >= self.needed

    @property
    def undecided(self) -> int:
        """How many more pairs must be measured, at the least; 0 once the answer is known."""
        left = self._pairs - len(self.motions)
        if self._exhaustive:
            return left
        lacking = self.needed - self.above
        return max(min(lacking, left - lacking + 1), 0)

    def add(self, frames: Frames) -> None:
        """Take the next frames, in batches that hold no pair that could prove needless."""
        while len(frames) and self.undecided:
            count = self.undecided + (not self._started)
            motions = [
                peak_motion(flow, self._share) for flow in self._track.advance(frames[:count])
            ]
            self.motions += motions
            self.above += sum(motion > self.threshold for motion in motions)
            frames, self._started = frames[count:], True
