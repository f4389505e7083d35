"""Clips for the benchmarks, cut from real generated videos."""

from itertools import islice
from pathlib import Path

import av
import cv2


def cut(source: Path, target: Path, size: tuple[int, int], frames: int, *, start: int = 0) -> Path:
    """Write some of a video's frames, squeezed to (width, height), as H.264 at 8 a second."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with av.open(source) as original, av.open(target, "w") as clip:
        # One thread, so that the pixels do not depend on the number of cores.
        stream = clip.add_stream("libx264", rate=8, options={"crf": "18", "threads": "1"})
        stream.width, stream.height = size
        for frame in islice(original.decode(video=0), start, start + frames):
            small = cv2.resize(frame.to_ndarray(format="rgb24"), size, interpolation=cv2.INTER_AREA)
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(small, "rgb24")))
        clip.mux(stream.encode())
    return target
