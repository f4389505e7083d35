"""The decoder process. FFmpeg runs here, so a file that crashes or hangs it costs only itself.

For each video it reads `(path, frames)` from standard input and answers with a VideoInfo. It then
reads which frames are wanted, and answers with `(size, indices, shape)` and that many bytes for
each chunk, and at last with the number of frames decoded. A VideoError may stand for any answer.
"""

import os
import pickle
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, BinaryIO

import av
import numpy as np

from reelscore.errors import VideoError
from reelscore.video.container import VideoFile
from reelscore.video.frames import Frames, Size, Wanted, chunk_length


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    out = sys.stdout.buffer
    while True:
        request = requests.get()
        try:
            _serve(VideoFile(*request), requests.get, out)
        except VideoError as error:
            _send(out, error)
        except (av.FFmpegError, OSError) as error:
            cause = error.strerror or type(error).__name__
            _send(out, VideoError(f"it cannot be decoded ({cause}). Copy or generate it again."))


def _listen(requests: "queue.SimpleQueue[Any]") -> None:
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)  # The parent is gone, perhaps killed, while FFmpeg may be stuck.


def _serve(video: VideoFile, receive: Callable[[], Wanted], out: BinaryIO) -> None:
    _send(out, video.info)
    wanted = receive()
    length = chunk_length(video.info.width, video.info.height)
    waiting: dict[Size, dict[int, Frames]] = {size: {} for size in wanted}
    count, heard = 0, time.monotonic()
    # Every frame is decoded, wanted or not: whether a video fails must not depend on the metric.
    for count, frame in enumerate(video, 1):
        for size, indices in wanted.items():
            if indices is None or count - 1 in indices:
                waiting[size][count - 1] = video.pixels(frame, size)
            if len(waiting[size]) == length:
                _send_chunk(out, size, waiting[size])
        if time.monotonic() - heard > 1:
            _send(out, None)  # Still at work.
            heard = time.monotonic()
    for size, frames in waiting.items():
        if frames:
            _send_chunk(out, size, frames)
    _send(out, count)
    video.close()


def _send_chunk(out: BinaryIO, size: Size, frames: dict[int, Frames]) -> None:
    _send(out, (size, list(frames), next(iter(frames.values())).shape))
    for frame in frames.values():
        out.write(np.ascontiguousarray(frame).data)
    out.flush()
    frames.clear()


def _send(out: BinaryIO, message: object) -> None:
    pickle.dump(message, out)
    out.flush()


if __name__ == "__main__":
    main()
