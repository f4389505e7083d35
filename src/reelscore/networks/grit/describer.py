"""GRiT's text decoder: the label or the caption of a box, from its features."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from reelscore.networks import bert, wordpiece
from reelscore.networks.finite import finite
from reelscore.networks.grit.pyramid import CHANNELS

LABEL, CAPTION = 101, 104  # the first token tells the decoder which of the two to write
MAX_TOKENS = 40


class Text(NamedTuple):
    """Token ids from the start to the end mark, and the mean log-probability of those written."""

    ids: list[int]
    logprob: float


class Describer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Linear(CHANNELS, bert.WIDTH), nn.LayerNorm(bert.WIDTH))
        self.decoder = bert.Stack(bert.Embedding(wordpiece.SIZE, 1024, eps=1e-8), depth=6)
        self.output = nn.Linear(bert.WIDTH, wordpiece.SIZE)

    def forward(self, features: Tensor, task: int) -> list[Text]:
        """Box features [k, 256, 14, 14] -> a text for each, by greedy search.

        The 196 cells of a box come before the text and never look at it, so they pass through
        the decoder once; each step then costs one token.
        """
        past = self.decoder.remember_prefix(self.project(features.flatten(2).transpose(1, 2)))
        ids = [[task] for _ in features]
        logprobs = [0.0] * len(features)
        writing = torch.arange(len(features), device=features.device)
        last = torch.full_like(writing, task)[:, None]
        for position in range(MAX_TOKENS - 1):
            states, past = self.decoder(last, position, past)
            logits = finite(self.output(states[:, 0]))
            if position:
                logits = logits.scatter(1, last, -10000)  # no token twice in a row
            best, last = logits.log_softmax(dim=1).max(dim=1, keepdim=True)
            for row, [token], [logprob] in zip(
                writing.tolist(), last.tolist(), best.tolist(), strict=True
            ):
                ids[row].append(token)
                logprobs[row] += logprob
            going = last[:, 0] != wordpiece.END
            if not going.any():
                break
            if not going.all():
                writing, last, past = writing[going], last[going], bert.select_rows(past, going)
        return [Text(i, total / (len(i) - 1)) for i, total in zip(ids, logprobs, strict=True)]
