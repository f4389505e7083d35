"""GRiT: finds boxes, and writes a label or a caption for those that it is asked about.

frames -> vit -> pyramid -> proposals -> cascade -> boxes -> describer -> text
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from reelscore.networks import pixels, wordpiece
from reelscore.networks.checkpoint import load_strictly, read_tensors, renamed
from reelscore.networks.grit import describer
from reelscore.networks.grit.model import RENAMES, GritModel
from reelscore.networks.profiles.objects import Region, grit_size
from reelscore.networks.runtime import Runtime
from reelscore.video.frames import Frames

_CPU_BATCH_PIXELS, _GPU_BATCH_PIXELS = 2**19, 2**22


class Grit:
    def __init__(self, weights: Sequence[Path], runtime: Runtime) -> None:
        checkpoint, vocabulary = weights
        with torch.device("meta"):
            model = GritModel()
        tensors = renamed(read_tensors(checkpoint, "model"), RENAMES)
        self.model = runtime.prepare(load_strictly(model, tensors, checkpoint))
        self.words = wordpiece.WordPiece(vocabulary)
        self.runtime = runtime

    def detect(self, frames: Frames) -> list[list[Region]]:
        height, width = grit_size(*frames.shape[1:3])
        budget = _CPU_BATCH_PIXELS if self.runtime.device.type == "cpu" else _GPU_BATCH_PIXELS
        rows = self.runtime.batched(
            self._rows, frames, np.arange(len(frames)), size=max(1, budget // (height * width))
        )
        found: list[list[Region]] = [[] for _ in frames]
        for row in rows:
            frame, score, x0, y0, x1, y1 = row[:6].tolist()
            features = row[6:].reshape(-1, 14, 14)
            found[int(frame)].append(Region((x0, y0, x1, y1), score, features=features))
        return found

    def labels(self, regions: Sequence[Region]) -> list[str]:
        return self._texts(regions, "label", describer.LABEL)

    def captions(self, regions: Sequence[Region]) -> list[str]:
        return self._texts(regions, "caption", describer.CAPTION)

    def _rows(self, frames: Tensor, numbers: Tensor) -> Tensor:
        """A row for each box: its frame's number, score, corners and flattened features."""
        found = self.model(*prepare(frames))
        return torch.cat(
            [
                torch.column_stack([number.expand_as(scores), scores, corners, features.flatten(1)])
                for number, ((corners, scores), features) in zip(numbers, found, strict=True)
            ]
        )

    def _texts(self, regions: Sequence[Region], field: str, task: int) -> list[str]:
        """Each region's text in `field`, which is written only once."""

        def write(features: Tensor) -> Tensor:
            texts = self.model.describer(features, task)
            return wordpiece.padded([text.ids[1:] for text in texts], describer.MAX_TOKENS)

        if new := [region for region in regions if getattr(region, field) is None]:
            written = self.runtime.batched(write, np.array([region.features for region in new]))
            for region, ids in zip(new, written.tolist(), strict=True):
                setattr(region, field, self.words.decode(ids))
        return [getattr(region, field) for region in regions]


def prepare(frames: Tensor) -> tuple[Tensor, tuple[int, int]]:
    """uint8 [n, h, w, 3] -> images padded to a multiple of 32, and their size before that."""
    height, width = size = grit_size(*frames.shape[1:3])
    images = pixels.resize(pixels.as_float(frames), size, "bilinear", antialias=True)
    images = pixels.normalise(images, pixels.IMAGENET)
    return functional.pad(images, (0, -width % 32, 0, -height % 32)), size
