"""Encoding each text once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from torch import Tensor
from torch.nn import functional

from reelscore.networks.runtime import Runtime
from reelscore.video.frames import Floats


class RemembersTexts(ABC):
    """The text side of an embedder."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self._embeddings: dict[str, Floats] = {}

    @abstractmethod
    def token_ids(self, text: str) -> Sequence[int]: ...

    @abstractmethod
    def encode_ids(self, ids: Tensor) -> Tensor:
        """[batch, tokens] to [batch, width]."""

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        # One at a time: in a batch, a text's last digits would depend on which texts came first.
        for text in texts:
            if text not in self._embeddings:
                ids = np.array([self.token_ids(text)], np.int64)
                self._embeddings[text] = self.runtime.batched(self._unit, ids)[0]
        return np.stack([self._embeddings[text] for text in texts])

    def _unit(self, ids: Tensor) -> Tensor:
        return functional.normalize(self.encode_ids(ids), dim=-1)
