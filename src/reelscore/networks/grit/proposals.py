"""CenterNet: candidate boxes from a heat map of object centres."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torchvision.ops import nms

from reelscore.networks.finite import finite
from reelscore.networks.grit.pyramid import CHANNELS, STRIDES

_MIN_HEAT = 1e-4
_PER_LEVEL = 1000
_MAX_OVERLAP = 0.9
_PER_IMAGE = 256


class Boxes(NamedTuple):
    """One image's boxes, best first: corners [k, 4] as x0, y0, x1, y1, and scores [k]."""

    corners: Tensor
    scores: Tensor

    def pick(self, index: Tensor) -> "Boxes":
        return Boxes(self.corners[index], self.scores[index])

    def distinct(self, max_overlap: float) -> "Boxes":
        """Without the boxes that overlap a better one."""
        return self.pick(nms(self.corners, self.scores, max_overlap))


class CenterNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tower = nn.Sequential()
        for _ in range(4):
            self.tower.append(nn.Conv2d(CHANNELS, CHANNELS, kernel_size=3, padding=1))
            self.tower.append(nn.GroupNorm(32, CHANNELS))
            self.tower.append(nn.ReLU(inplace=True))
        self.heat = nn.Conv2d(CHANNELS, 1, kernel_size=3, padding=1)
        self.reach = nn.Conv2d(CHANNELS, 4, kernel_size=3, padding=1)
        self.scales = nn.ParameterList(torch.empty(1) for _ in STRIDES)

    def forward(self, levels: list[Tensor]) -> list[Boxes]:
        """The pyramid's levels [n, 256, h, w] -> about 256 unclipped boxes for each image."""
        by_level = []
        for level, scale, stride in zip(levels, self.scales, STRIDES, strict=True):
            features = self.tower(level)
            heats = finite(self.heat(features)).sigmoid()
            reaches = (finite(self.reach(features)) * scale).relu() * stride
            by_level.append([_peaks(*maps, stride) for maps in zip(heats, reaches, strict=True)])
        return [_best(image) for image in zip(*by_level, strict=True)]


def _peaks(heat: Tensor, reach: Tensor, stride: int) -> Boxes:
    """Heat [1, h, w] and the distances to a box's four sides [4, h, w] -> the hottest boxes."""
    columns = heat.shape[2]
    hottest, cells = heat.flatten().topk(min(_PER_LEVEL, heat.numel()))
    centres = torch.stack([cells % columns, cells // columns], dim=1) * stride + stride // 2
    sides = reach.flatten(1).T[cells]
    top_left = centres - sides[:, :2]
    bottom_right = torch.maximum(centres + sides[:, 2:], top_left + 0.01)
    boxes = Boxes(torch.cat([top_left, bottom_right], dim=1), hottest.sqrt())
    return boxes.pick(hottest > _MIN_HEAT)


def _best(levels: tuple[Boxes, ...]) -> Boxes:
    boxes = Boxes(*map(torch.cat, zip(*levels, strict=True))).distinct(_MAX_OVERLAP)
    if len(boxes.scores) <= _PER_IMAGE:
        return boxes
    return boxes.pick(boxes.scores >= boxes.scores[_PER_IMAGE - 1])  # ties stay
