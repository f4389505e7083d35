"""OpenAI's CLIP."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from reelscore.networks import pixels
from reelscore.networks.checkpoint import load_strictly, read_tensors, renamed, under
from reelscore.networks.runtime import Runtime
from reelscore.networks.transformer import Blocks, ImageTransformer
from reelscore.video.frames import Floats, Frames

#: From OpenAI's tensor names to those of `Blocks`.
BLOCK_NAMES = {
    r"^transformer\.resblocks": "blocks",
    r"attn\.in_proj_": "attn.qkv.",
    r"attn\.out_proj": "attn.proj",
    r"\.ln_(\d)": r".norm\1",
    r"mlp\.c_fc": "mlp.fc1",
    r"mlp\.c_proj": "mlp.fc2",
}
_IMAGE_NAMES = BLOCK_NAMES | {
    "^conv1": "patch_embed.proj",
    "^class_embedding": "cls_token",
    "^positional_embedding": "pos_embed",
    "^ln_pre": "norm_pre",
    "^ln_post": "norm",
}


def image_tower(
    tensors: Mapping[str, Tensor], path: Path, width: int, depth: int, patch: int, projection: int
) -> ImageTransformer:
    with torch.device("meta"):
        model = ImageTransformer(
            width,
            depth,
            patch,
            eps=1e-5,
            quick_gelu=True,
            patch_bias=False,
            pre_norm=True,
            projection=projection,
        )
    own = renamed(under(tensors, "visual."), _IMAGE_NAMES)
    for name in own.keys() & {"cls_token", "pos_embed"}:
        own[name] = own[name].reshape(1, -1, own[name].shape[-1])
    return load_strictly(model, own, path)


def centre_squares(frames: Tensor) -> Tensor:
    """VBench's input to CLIP for whole videos: bicubic on floats, with no antialiasing."""
    images = pixels.resize_short(pixels.as_float(frames), 224, "bicubic")
    return pixels.normalise(pixels.centre_crop(images, 224), pixels.CLIP)


class TextTransformer(nn.Module):
    """Token ids, [batch, at most `context`], to embeddings, [batch, width]."""

    def __init__(self, width: int, context: int) -> None:
        super().__init__()
        self.token_embedding = nn.Embedding(49408, width)
        self.positional_embedding = nn.Parameter(torch.empty(context, width))
        self.blocks = Blocks(width, 12, eps=1e-5, quick_gelu=True)
        self.ln_final = nn.LayerNorm(width)
        self.text_projection = nn.Parameter(torch.empty(width, width))

    def forward(self, ids: Tensor) -> Tensor:
        # End-of-text has the highest id. Attention is causal, so what follows it is not needed.
        ends = ids.argmax(dim=1)
        length = int(ends.max()) + 1
        tokens = self.token_embedding(ids[:, :length]) + self.positional_embedding[:length]
        mask = tokens.new_full((length, length), float("-inf")).triu(1)
        last = self.blocks(tokens, mask)[torch.arange(len(ids)), ends]
        embeddings: Tensor = self.ln_final(last) @ self.text_projection
        return embeddings


@cache
def tokenizer() -> Any:
    """Call it with texts and `context_length`. A cut text still ends in end-of-text."""
    from open_clip.tokenizer import SimpleTokenizer

    return SimpleTokenizer()


class ClipB32:
    def __init__(self, weights: Sequence[Path], runtime: Runtime) -> None:
        self._path, self.runtime = weights[0], runtime
        self._tensors = read_tensors(self._path)
        self.image = runtime.prepare(image_tower(self._tensors, self._path, 768, 12, 32, 512))

    @cached_property
    def text(self) -> TextTransformer:
        with torch.device("meta"):
            model = TextTransformer(512, 77)
        tensors = renamed(self._tensors, BLOCK_NAMES)
        return self.runtime.prepare(load_strictly(model, tensors, self._path))

    def describe(self, frames: Frames) -> dict[str, Floats]:
        return {"background": self.runtime.batched(lambda f: self.image(centre_squares(f)), frames)}
