"""The decoder process. FFmpeg runs here, so a file that crashes or hangs it costs only itself.

For each video it reads `(path, frames)` and answers with a VideoInfo. It then
reads which frames are wanted, and answers with `(size, indices, shape)` and that many bytes for
each chunk, and at last with the number of frames decoded. A VideoError may stand for any answer.
"""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

import av
import numpy as np

from reelscore.child import Parent
from reelscore.errors import VideoError
from reelscore.video.container import VideoFile
from reelscore.video.frames import Frames, Size, Wanted, chunk_length


class _Overlapped(Parent):
    """Goes on decoding while one answer is on its way through the pipe."""

    def __init__(self) -> None:
        super().__init__()
        self._sender = ThreadPoolExecutor(1)
        self._sending: Future[None] | None = None

    def send(self, message: object, *raw: memoryview) -> None:
        if self._sending:
            self._sending.result()
        self._sending = self._sender.submit(super().send, message, *raw)


def main() -> None:
    parent = _Overlapped()
    while True:
        request = parent.receive()
        try:
            with closing(VideoFile(*request)) as video:
                _serve(video, parent)
        except VideoError as error:
            parent.send(error)
        except (av.FFmpegError, OSError) as error:
            cause = error.strerror or type(error).__name__
            parent.send(VideoError(f"it cannot be decoded ({cause}). Copy or generate it again."))


def _serve(video: VideoFile, parent: Parent) -> None:
    parent.send(video.info)
    wanted: Wanted | None = parent.receive()
    if wanted is None:
        return
    length = chunk_length(video.info.width, video.info.height)
    waiting: dict[Size, dict[int, Frames]] = {size: {} for size in wanted}
    count, heard = 0, time.monotonic()
    # Every frame is decoded, wanted or not: whether a video fails must not depend on the metric.
    for count, frame in enumerate(video, 1):
        for size, indices in wanted.items():
            if indices is None or count - 1 in indices:
                waiting[size][count - 1] = video.pixels(frame, size)
            if len(waiting[size]) == length:
                _send_chunk(parent, size, waiting[size])
        if time.monotonic() - heard > 1:
            parent.send(None)  # Still at work.
            heard = time.monotonic()
    for size, frames in waiting.items():
        if frames:
            _send_chunk(parent, size, frames)
    parent.send(count)


def _send_chunk(parent: Parent, size: Size, frames: dict[int, Frames]) -> None:
    header = size, list(frames), next(iter(frames.values())).shape
    parent.send(header, *(np.ascontiguousarray(frame).data for frame in frames.values()))
    frames.clear()


if __name__ == "__main__":
    main()
