"""Tag2Text's tag head: each of 3429 tags looks at the image and says whether it is there."""

import torch
from torch import Tensor, nn

from reelscore.networks import bert
from reelscore.networks.finite import finite
from reelscore.networks.tag2text import swin

TAG_COUNT = 3429
_THRESHOLD = 0.7
_BARRED = [127, 3265, 3338, 3351, 3355, 3359]


class TagLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cross_attention = bert.Attention(heads=4, source_width=swin.WIDTH)
        self.feed_forward = bert.FeedForward()

    def forward(self, tags: Tensor, image: Tensor) -> Tensor:
        tags = self.cross_attention(tags, self.cross_attention.remember(image))
        result: Tensor = self.feed_forward(tags)
        return result


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.empty(TAG_COUNT, bert.WIDTH))
        self.layers = nn.ModuleList(TagLayer() for _ in range(2))
        self.weight = nn.Parameter(torch.empty(1, TAG_COUNT, bert.WIDTH))
        self.bias = nn.Parameter(torch.empty(1, TAG_COUNT))

    def forward(self, image: Tensor) -> Tensor:
        """Image tokens [n, 145, 1024] -> logits [n, 3429]."""
        tags = self.queries.expand(len(image), -1, -1)
        for layer in self.layers:
            tags = layer(tags, image)
        return (tags * self.weight).sum(dim=2) + self.bias


def present(logits: Tensor) -> list[list[int]]:
    """Logits [n, 3429] -> the indices of each image's tags."""
    found = finite(logits).sigmoid() > _THRESHOLD
    found[:, _BARRED] = False
    return [row.nonzero()[:, 0].tolist() for row in found]
