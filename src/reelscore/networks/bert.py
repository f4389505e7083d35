"""BERT's blocks with a key/value cache, shared by GRiT and Tag2Text.

Shapes: b sequences, t new tokens, s tokens attended to. Every token is 768 wide.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

WIDTH = 768
_NORM_EPS = 1e-12

# From the tensor names of Hugging Face's BERT to ours, as regular expressions applied in order.
RENAMES = {
    r"attention\.self\.": "attention.",
    r"attention\.output\.dense\.": "attention.merge.",
    r"attention\.output\.LayerNorm\.": "attention.norm.",
    r"\.crossattention\.": ".cross_attention.",
    r"\.intermediate\.dense\.": ".feed_forward.widen.",
    r"\.output\.dense\.": ".feed_forward.narrow.",
    r"\.output\.LayerNorm\.": ".feed_forward.norm.",
    r"\.encoder\.layer\.": ".layers.",
    r"\.embeddings\.(word|position)_embeddings\.": r".embedding.\1s.",
    r"\.embeddings\.LayerNorm\.": ".embedding.norm.",
}


class Memory(NamedTuple):
    """The keys and values of tokens that can be attended to, each [b, heads, s, 768 / heads]."""

    keys: Tensor
    values: Tensor

    def followed_by(self, later: "Memory") -> "Memory":
        return Memory(*(torch.cat(pair, dim=2) for pair in zip(self, later, strict=True)))

    def rows(self, index: Tensor) -> "Memory":
        return Memory(self.keys[index], self.values[index])


def select_rows(memories: Sequence[Memory], index: Tensor) -> list[Memory]:
    """Keep, repeat or reorder sequences in every layer's memory."""
    return [memory.rows(index) for memory in memories]


class Embedding(nn.Module):
    def __init__(self, vocabulary: int, positions: int, eps: float = _NORM_EPS) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary, WIDTH)
        self.positions = nn.Embedding(positions, WIDTH)
        self.norm = nn.LayerNorm(WIDTH, eps)

    def forward(self, ids: Tensor, start: int = 0) -> Tensor:
        """Ids [b, t], the first of them at position `start` -> [b, t, 768]."""
        tokens: Tensor = self.norm(self.words(ids) + self.positions.weight[start:][: ids.shape[1]])
        return tokens


class Attention(nn.Module):
    """Attention, then the residual and its norm."""

    def __init__(self, heads: int = 12, source_width: int = WIDTH) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key = nn.Linear(source_width, WIDTH)
        self.value = nn.Linear(source_width, WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH, _NORM_EPS)

    def remember(self, source: Tensor) -> Memory:
        """Tokens [b, s, source_width] -> their keys and values."""
        return Memory(self._split(self.key(source)), self._split(self.value(source)))

    def forward(self, x: Tensor, memory: Memory, mask: Tensor | None = None) -> Tensor:
        """[b, t, 768] -> the same. `mask` broadcasts to [b, heads, t, s]; true may be seen."""
        mixed = F.scaled_dot_product_attention(self._split(self.query(x)), *memory, attn_mask=mask)
        result: Tensor = self.norm(x + self.merge(mixed.transpose(1, 2).flatten(2)))
        return result

    def _split(self, x: Tensor) -> Tensor:
        return x.reshape(*x.shape[:2], self.heads, -1).transpose(1, 2)


class FeedForward(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH, _NORM_EPS)

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.norm(x + self.narrow(F.gelu(self.widen(x))))
        return result


class Layer(nn.Module):
    """Self-attention, attention to a context of `context_width` if given, and feed-forward."""

    def __init__(self, context_width: int | None = None) -> None:
        super().__init__()
        self.attention = Attention()
        if context_width is not None:
            self.cross_attention = Attention(source_width=context_width)
        self.feed_forward = FeedForward()

    def forward(
        self,
        x: Tensor,
        past: Memory | None = None,
        context: Memory | None = None,
        mask: Tensor | None = None,
    ) -> tuple[Tensor, Memory]:
        """New tokens [b, t, 768] -> the same, and `past` with the new tokens added."""
        memory = self.attention.remember(x)
        if past is not None:
            memory = past.followed_by(memory)
        x = self.attention(x, memory, mask)
        if context is not None:
            x = self.cross_attention(x, context)
        return self.feed_forward(x), memory


class Stack(nn.Module):
    """An embedding and layers: an encoder or a decoder, depending on the mask."""

    def __init__(self, embedding: Embedding, depth: int, context_width: int | None = None) -> None:
        super().__init__()
        self.embedding = embedding
        self._layers = [Layer(context_width) for _ in range(depth)]
        self.layers = nn.ModuleList(self._layers)

    def remember_context(self, context: Tensor) -> list[Memory]:
        """[b, s, context_width] -> what each layer's cross-attention reads."""
        return [layer.cross_attention.remember(context) for layer in self._layers]

    def remember_prefix(self, prefix: Tensor) -> list[Memory]:
        """Embedded tokens [b, s, 768] that see only each other -> each layer's past."""
        past = []
        for layer in self._layers[:-1]:
            prefix, memory = layer(prefix)
            past.append(memory)
        # Nothing reads the prefix's own output, so the last layer needs only keys and values.
        return [*past, self._layers[-1].attention.remember(prefix)]

    def forward(
        self,
        ids: Tensor,
        start: int = 0,
        past: Sequence[Memory] | None = None,
        context: Sequence[Memory] | None = None,
        mask: Tensor | None = None,
    ) -> tuple[Tensor, list[Memory]]:
        """Ids [b, t] from position `start` -> [b, t, 768], and the past for the next call."""
        x = self.embedding(ids, start)
        memories = []
        for depth, layer in enumerate(self._layers):
            x, memory = layer(
                x, past[depth] if past else None, context[depth] if context else None, mask
            )
            memories.append(memory)
        return x, memories
