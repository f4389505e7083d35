"""Streaming a video's frames from a decoder process, which works while the metrics do."""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

import numpy as np

from reelscore.errors import UsageError, VideoError
from reelscore.video.frames import Chunk, MemoryVideo, VideoInfo, Wanted

_CHUNKS_AHEAD = 2
_TIMEOUT_VARIABLE = "REELSCORE_DECODE_TIMEOUT"


class Miscounted(Exception):
    """The file decoded well, but to another number of frames than it has packets."""

    def __init__(self, frames: int) -> None:
        super().__init__(frames)
        self.frames = frames


class _Decoder:
    """One decoder process, and the thread that reads from it."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", "reelscore.video.decoder"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
        )
        self._owner = os.getpid()
        self._stopped = False
        self._answers: queue.Queue[Any] = queue.Queue(_CHUNKS_AHEAD)
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def usable(self) -> bool:
        return self._owner == os.getpid() and not self._stopped and self._process.poll() is None

    def send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # `receive` reports a process that has died.
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def receive(self) -> Any:
        seconds, answer = _timeout(), None
        while answer is None:
            try:
                answer = self._answers.get(timeout=seconds)
            except queue.Empty:
                raise VideoError(
                    f"the decoder gave nothing for {seconds:g} s. Generate the video again, "
                    f"or raise {_TIMEOUT_VARIABLE} if its disk is slow."
                ) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        if self._owner != os.getpid():
            return
        self._stopped = True
        self._process.kill()
        with suppress(OSError, subprocess.TimeoutExpired):
            assert self._process.stdin
            self._process.stdin.close()
            self._process.wait(1)
        with suppress(queue.Empty):  # Let the reading thread go.
            while True:
                self._answers.get_nowait()

    def _read(self) -> None:
        with cast(BufferedReader, self._process.stdout) as pipe:
            _widen(pipe)
            try:
                while not self._stopped:
                    self._answers.put(_next_answer(pipe))
            except (EOFError, OSError, pickle.UnpicklingError):
                self._answers.put(VideoError("it crashed the decoder. Generate it again."))


def _next_answer(pipe: BufferedReader) -> Any:
    answer = pickle.load(pipe)
    if not isinstance(answer, tuple):
        return answer
    size, indices, shape = answer
    pixels = np.empty((len(indices), *shape), np.uint8)
    if pipe.readinto(pixels.data.cast("B")) != pixels.nbytes:
        raise EOFError
    return Chunk(pixels, indices, size)


def _widen(pipe: BufferedReader) -> None:
    """Linux's pipes hold 64 kB by default, which costs many context switches a frame."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


def _timeout() -> float:
    text = os.environ.get(_TIMEOUT_VARIABLE) or "60"
    with suppress(ValueError):
        if 0 < float(text) < 1e6:
            return float(text)
    raise UsageError(f"{_TIMEOUT_VARIABLE} must be a number of seconds, not {text!r}.")


class FileVideo:
    def __init__(self, decoder: _Decoder, path: Path, frames: int | None) -> None:
        self._decoder = decoder
        decoder.send((path.absolute(), frames))
        self.info: VideoInfo = decoder.receive()
        self.finished = False

    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        """The wanted frames, once. The video is only known to be sound when this ends."""
        self._decoder.send({size: i if i is None else set(i) for size, i in wanted.items()})
        while isinstance(answer := self._decoder.receive(), Chunk):
            yield answer
        self.finished = True
        if answer != self.info.frames:
            raise Miscounted(answer)


_idle: list[_Decoder] = []


@contextmanager
def open_video(
    source: Path | MemoryVideo, frames: int | None = None
) -> Iterator[FileVideo | MemoryVideo]:
    """A video's `info` and `chunks`. `frames` is the count from an earlier `Miscounted`."""
    if isinstance(source, MemoryVideo):
        yield source
        return
    decoder, video = _take_decoder(), None
    try:
        video = FileVideo(decoder, source, frames)
        yield video
    except VideoError as error:
        raise VideoError(f"{source.name}: {error}") from None
    finally:
        if video and video.finished:
            _idle.append(decoder)
        else:
            decoder.stop()


def _take_decoder() -> _Decoder:
    with suppress(IndexError):
        while not (decoder := _idle.pop()).usable:
            decoder.stop()
        return decoder
    return _Decoder()


@atexit.register
def _stop_decoders() -> None:
    while _idle:
        _idle.pop().stop()
