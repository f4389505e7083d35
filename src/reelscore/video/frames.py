"""Frames as they travel from a decoder to the metrics."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

#: RGB frames, [count, height, width, 3].
Frames = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
#: The side of the square to which the decoder squeezes frames, or None for their own size.
Size = int | None
#: For each size, the indices of the frames that are wanted; None for all of them.
Wanted = Mapping[Size, Collection[int] | None]

_CHUNK_FRAMES = 16
_CHUNK_BYTES = 48 << 20


def chunk_length(width: int, height: int) -> int:
    """How many frames travel together: a good batch, within a bound on memory."""
    return max(1, min(_CHUNK_FRAMES, _CHUNK_BYTES // (width * height * 3)))


@dataclass(frozen=True)
class VideoInfo:
    """What is known before decoding. Width and height are after rotation."""

    width: int
    height: int
    frames: int
    fps: float
    codec: str = ""

    @property
    def seconds(self) -> float:
        return self.frames / self.fps


@dataclass(eq=False)
class Chunk:
    """A few frames in order, with their indices in the video. Nobody changes the pixels."""

    pixels: Frames
    indices: Sequence[int]
    size: Size = None
    #: Chunks of other short videos, this one among them, that `framewise` computes together.
    batch: Sequence["Chunk"] = field(default=(), repr=False)
    _memo: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.indices)

    def shared(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(pixels, *arguments)`, run once however many metrics ask for it."""
        key = (compute, arguments)
        if key not in self._memo:
            self._memo[key] = compute(self.pixels, *arguments)
        return cast(T, self._memo[key])

    def framewise(self, compute: Callable[[Frames], T]) -> T:
        """`shared`, for a function that treats each frame alone, and so can batch across videos.

        It returns a sequence with an item for each frame, or a mapping of such sequences.
        """
        if self.batch and (compute, ()) not in self._memo:
            whole, start = compute(np.concatenate([chunk.pixels for chunk in self.batch])), 0
            for chunk in self.batch:
                chunk._memo[compute, ()] = _part(whole, slice(start, start := start + len(chunk)))
        return self.shared(compute)

    def only(self, wanted: Collection[int] | None) -> "Chunk":
        """The wanted frames. Equal choices get the same chunk, and so share its features."""
        if wanted is None:
            return self
        rows = tuple(row for row, index in enumerate(self.indices) if index in wanted)
        if len(rows) == len(self):
            return self
        if rows not in self._memo:
            indices = [self.indices[row] for row in rows]
            self._memo[rows] = Chunk(self.pixels[list(rows)], indices, self.size)
        return cast(Chunk, self._memo[rows])


def _part(whole: Any, rows: slice) -> Any:
    return {k: v[rows] for k, v in whole.items()} if isinstance(whole, Mapping) else whole[rows]


@dataclass(frozen=True, eq=False)
class MemoryVideo:
    """A video that was never a file: uint8 RGB `pixels`, [count, height, width, 3]."""

    pixels: Frames
    #: The default is the rate at which dynamic_degree looks at every frame.
    fps: float = 8.0

    @property
    def info(self) -> VideoInfo:
        count, height, width, _ = self.pixels.shape
        return VideoInfo(width, height, count, self.fps)

    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        info = self.info
        step = chunk_length(info.width, info.height)
        for start in range(0, info.frames, step):
            pixels = np.ascontiguousarray(self.pixels[start : start + step])
            whole = Chunk(pixels, range(start, start + len(pixels)))
            for size, indices in wanted.items():
                if not len(chunk := whole.only(indices)):
                    continue
                if size:
                    scaled = np.stack([squeeze(frame, size) for frame in chunk.pixels])
                    chunk = Chunk(scaled, chunk.indices, size)
                yield chunk


def squeeze(frame: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    """Scale one RGB frame as VBench does where there is no YUV for a decoder to scale."""
    from PIL import Image

    return np.asarray(Image.fromarray(frame).resize((side, side), Image.Resampling.BILINEAR))
