"""What RAFT and AMT share: pixel grids, sampling at pixels, and all-pairs correlation."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

LEVELS = 4
# A whole volume grows with the square of the frame's area: 1.1 GB at 720p, 90 GB at 4K.
MAX_VOLUME_BYTES = 1200 * 2**20
_BAND_POSITIONS = 512
# A smaller frame has a single feature, which cannot be normalised.
_MIN_SIDE = 16


def pairs_at_once(height: int, width: int, device: torch.device) -> int:
    """A batch for frames of this size. On a CPU, more than one pair only spills the cache."""
    if device.type == "cpu":
        return 1
    positions = math.ceil(height / 16) * math.ceil(width / 16) * 4
    return min(max(MAX_VOLUME_BYTES // _volume_bytes(positions), 1), 8)


def _volume_bytes(positions: int) -> int:
    """Four bytes a value, and a third more for the coarser scales."""
    return positions**2 * 16 // 3


class InstanceNorm(nn.Module):
    """Instance normalisation as a group norm, which keeps the channels-last layout."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels

    def forward(self, maps: Tensor) -> Tensor:
        # In this layout the variance comes from raw squares: on a blank frame it would be noise.
        return F.group_norm(maps - maps.mean((2, 3), keepdim=True), self.channels)


def pad_to_multiple(images: Tensor, multiple: int) -> Tensor:
    """Repeat the edges of [n,c,h,w], with the smaller half on top and to the left."""
    rows, columns = (max(-side % multiple, _MIN_SIDE - side) for side in images.shape[2:])
    sides = (columns // 2, columns - columns // 2, rows // 2, rows - rows // 2)
    padded = F.pad(images, sides, mode="replicate") if rows or columns else images
    return padded.contiguous(memory_format=torch.channels_last)


def unpad(maps: Tensor, height: int, width: int) -> Tensor:
    """Undo `pad_to_multiple` on maps with their channels last, [n,H,W,c]."""
    top, left = (maps.shape[1] - height) // 2, (maps.shape[2] - width) // 2
    return maps[:, top : top + height, left : left + width]


def displaced(flow: Tensor) -> Tensor:
    """Where a flow [n,2,h,w] takes each pixel: x and y, [n,h,w,2]."""
    rows, columns = (torch.arange(size, device=flow.device) for size in flow.shape[2:])
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1) + flow.permute(0, 2, 3, 1)


def _normalised(points: Tensor, image: Tensor) -> Tensor:
    """Pixel positions in the units of `grid_sample`."""
    return (2 * points + 1) / points.new_tensor([image.shape[3], image.shape[2]]) - 1


def warp(images: Tensor, flow: Tensor) -> Tensor:
    """Read each pixel from where the flow points; past the border, from the border."""
    grid = _normalised(displaced(flow), images)
    return F.grid_sample(images, grid, padding_mode="border", align_corners=False)


class Correlation:
    """How well each position of `source` matches the positions of `target`, at four scales.

    Both are feature maps [n,c,h,w]. Pooling the target's features equals pooling the
    correlations, as the papers do, and is far cheaper.
    """

    def __init__(self, source: Tensor, target: Tensor, radius: int) -> None:
        count, channels, height, width = source.shape
        self._radius = radius
        self._source = source.permute(0, 2, 3, 1).flatten(1, 2) / math.sqrt(channels)
        levels = [target]
        while len(levels) < LEVELS and min(levels[-1].shape[2:]) > 1:
            levels.append(F.avg_pool2d(levels[-1], 2))
        self._targets = [level.permute(0, 2, 3, 1) for level in levels]
        steps = torch.arange(-radius, radius + 1, device=source.device, dtype=source.dtype)
        # The checkpoints were trained with x as the slower axis of the window.
        self._window = torch.cartesian_prod(steps, steps)
        self._volumes: list[Tensor] = []
        if count * _volume_bytes(height * width) <= MAX_VOLUME_BYTES:
            self._volumes = [
                torch.cat([_volume(*pair) for pair in zip(self._source, level, strict=True)])
                if count > 1
                else _volume(self._source[0], level[0])
                for level in self._targets
            ]

    def around(self, flow: Tensor) -> Tensor:
        """The window about where `flow` [n,2,h,w] points, at each scale: [n,4*side*side,h,w]."""
        count, _, height, width = flow.shape
        centres = displaced(flow).reshape(-1, 2)
        # A scale too coarse for a tiny frame holds nothing, like the space outside a frame.
        found = flow.new_zeros(len(centres), LEVELS, len(self._window))
        for level in range(len(self._targets)):
            points = centres / 2**level
            if self._volumes:
                found[:, level] = self._read(self._volumes[level], points)
            else:
                found[:, level] = self._read_in_bands(self._targets[level], points)
        return found.view(count, height, width, -1).permute(0, 3, 1, 2)

    def _read(self, volume: Tensor, centres: Tensor) -> Tensor:
        size = centres.new_tensor([volume.shape[3], volume.shape[2]])
        # Flat rows of x and y: adding along a last axis of two is several times slower.
        grid = _normalised(centres, volume).repeat(1, len(self._window))
        grid += (2 * self._window / size).flatten()
        points = grid.view(len(centres), 1, -1, 2)
        return F.grid_sample(volume, points, align_corners=False).flatten(1)

    def _read_in_bands(self, targets: Tensor, centres: Tensor) -> Tensor:
        """For large frames: correlate a few positions with only the rows that they look at."""
        last_row = targets.shape[1] - 1
        found = []
        for sources, target, points in zip(
            self._source, targets, centres.chunk(len(targets)), strict=True
        ):
            for source, block in zip(
                sources.split(_BAND_POSITIONS), points.split(_BAND_POSITIONS), strict=True
            ):
                low, high = block[:, 1].nan_to_num().aminmax()
                top = min(max(math.floor(low) - self._radius, 0), last_row)
                bottom = max(min(math.ceil(high) + self._radius, last_row), top)
                band = _volume(source, target[top : bottom + 1])
                found.append(self._read(band, block - block.new_tensor([0, top])))
        return torch.cat(found)


def _volume(source: Tensor, target: Tensor) -> Tensor:
    """Products of features [m,c] with a map [h,w,c], as m one-channel images."""
    return F.linear(source, target.flatten(0, 1)).view(len(source), 1, *target.shape[:2])
