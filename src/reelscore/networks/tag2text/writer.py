"""Tag2Text's caption decoder."""

import torch
from torch import Tensor, nn

from reelscore.networks import bert, wordpiece
from reelscore.networks.finite import finite
from reelscore.networks.tag2text import beams

# Tag2Text adds two marks to BERT's vocabulary: the start of a caption and of a tag list.
CAPTION_START, TAGS_START = wordpiece.SIZE, wordpiece.SIZE + 1
VOCABULARY = wordpiece.SIZE + 2


def text_stack(context_width: int) -> bert.Stack:
    return bert.Stack(bert.Embedding(VOCABULARY, 512), depth=12, context_width=context_width)


class Writer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.decoder = text_stack(context_width=bert.WIDTH)
        self.head = nn.Sequential(
            nn.Linear(bert.WIDTH, bert.WIDTH),
            nn.GELU(),
            nn.LayerNorm(bert.WIDTH, eps=1e-12),
            nn.Linear(bert.WIDTH, VOCABULARY),
        )

    def forward(self, tags: Tensor, prompt: list[int]) -> list[beams.Finished]:
        """Encoded tag lists [n, 40, 768] -> a caption for each, which begins with `prompt`.

        The reference passes no mask here, so the decoder reads the lists' padding too.
        """
        return beams.search(_Steps(self, tags), prompt, len(tags), wordpiece.END)


class _Steps:
    """The decoder's caches during one search."""

    def __init__(self, writer: Writer, tags: Tensor) -> None:
        self._writer = writer
        self._device = tags.device
        self._context = self._context_by_text = writer.decoder.remember_context(tags)
        self._texts = list(range(len(tags)))
        self._past: list[bert.Memory] = []

    def __call__(self, ids: list[list[int]], texts: list[int], parents: list[int]) -> Tensor:
        if texts != self._texts:
            self._texts = texts
            self._context = bert.select_rows(self._context_by_text, self._tensor(texts))
        start = len(ids[0]) - 1 if self._past else 0
        new = self._tensor(ids)[:, start:]
        causal = None if self._past else new.new_ones(new.shape[1], new.shape[1]).tril().bool()
        past = bert.select_rows(self._past, self._tensor(parents))
        states, self._past = self._writer.decoder(new, start, past, self._context, causal)
        return finite(self._writer.head(states[:, -1])).log_softmax(dim=1)

    def _tensor(self, values: list[int] | list[list[int]]) -> Tensor:
        return torch.tensor(values, device=self._device)
