"""Small videos for tests."""

from fractions import Fraction

import av
import numpy as np


def moving(count=8, height=48, width=64, *, step=2, seed=0):
    """A smooth random texture that slides `step` pixels to the left each frame."""
    import cv2

    coarse = np.random.default_rng(seed).integers(0, 256, (6, 12, 3), dtype=np.uint8)
    scene = cv2.resize(coarse, (width + step * count, height), interpolation=cv2.INTER_CUBIC)
    return np.stack([scene[:, i * step : i * step + width] for i in range(count)])


def write_video(path, frames=None, *, fps=8, codec="libx264", pixels="yuv420p", **muxer):
    """Encode frames; `muxer` holds the container's options, such as `movflags`."""
    frames = moving() if frames is None else frames
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = {".mkv": "matroska", ".m4v": "mp4"}.get(path.suffix.lower(), path.suffix[1:].lower())
    with av.open(f"file:{path}", "w", format=kind, options=muxer) as container:
        stream = container.add_stream(codec, rate=Fraction(fps).limit_denominator(1001))
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = pixels
        for frame in frames:
            image = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")
            container.mux(stream.encode(image))
        container.mux(stream.encode())
    return path


def read_video(path):
    """All frames as PyAV's default `rgb24`."""
    with av.open(f"file:{path}") as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
