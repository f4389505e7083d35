"""Three stages that each move a proposed box and say whether it holds an object."""

import math

import torch
from torch import Tensor, nn
from torchvision.ops import clip_boxes_to_image

from reelscore.networks.finite import finite
from reelscore.networks.grit.proposals import Boxes
from reelscore.networks.grit.pyramid import CHANNELS, pool

_MIN_SCORE = 0.5
_MAX_OVERLAP = 0.5
_PER_IMAGE = 256
_SHIFT_UNITS = (10, 20, 30)
_MAX_LOG_GROWTH = math.log(1000 / 16)


class Stage(nn.Module):
    def __init__(self, shift_unit: int) -> None:
        super().__init__()
        self.shift_unit = shift_unit
        self.fc1 = nn.Linear(CHANNELS * 7 * 7, 1024)
        self.fc2 = nn.Linear(1024, 1024)
        self.cls_score = nn.Linear(1024, 2)
        self.bbox_pred = nn.Sequential(nn.Linear(1024, 1024), nn.ReLU(), nn.Linear(1024, 4))

    def forward(self, levels: list[Tensor], corners: Tensor) -> tuple[Tensor, Tensor]:
        """Boxes [k, 4] -> better boxes [k, 4], and the chance [k] that each is an object."""
        features = self.fc2(self.fc1(pool(levels, corners, 7).flatten(1)).relu()).relu()
        shift, growth = (finite(self.bbox_pred(features)) / self.shift_unit).split(2, dim=1)
        size = corners[:, 2:] - corners[:, :2]
        centre = shift * size + (corners[:, :2] + 0.5 * size)
        half = 0.5 * size * (2 * growth).clamp(max=_MAX_LOG_GROWTH).exp()
        chance = finite(self.cls_score(features)).softmax(dim=1)[:, 0]
        return torch.cat([centre - half, centre + half], dim=1), chance


class Cascade(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(Stage(unit) for unit in _SHIFT_UNITS)

    def forward(self, levels: list[Tensor], proposals: Boxes, size: tuple[int, int]) -> Boxes:
        """One image's levels [256, h, w], proposals and (height, width) -> its detections.

        A box scores the geometric mean of its proposal's score and the stages' mean chance.
        """
        corners, prior = proposals
        chances = torch.zeros_like(prior)
        count = len(self.stages)
        for done, stage in enumerate(self.stages):
            # A box that would miss the threshold even if all further stages were certain of it
            # is dropped now. This changes no result.
            hopeful = ((chances + (count - done)) / count * prior).sqrt() > _MIN_SCORE
            corners, prior, chances = corners[hopeful], prior[hopeful], chances[hopeful]
            if not len(corners):
                return Boxes(corners, prior)
            corners, chance = stage(levels, corners)
            corners, chances = clip_boxes_to_image(corners, size), chances + chance

        boxes = Boxes(corners, (chances / count * prior).sqrt())
        boxes = boxes.pick(boxes.scores > _MIN_SCORE).distinct(_MAX_OVERLAP)
        boxes = Boxes(boxes.corners[:_PER_IMAGE], boxes.scores[:_PER_IMAGE])
        return boxes.pick((boxes.corners[:, 2:] > boxes.corners[:, :2]).all(dim=1))
