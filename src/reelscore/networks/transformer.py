"""The transformer that DINO, DINOv2, CLIP and their relatives share, on timm's blocks."""

import math
from functools import partial
from typing import Any, cast

import torch
from timm.layers.patch_embed import PatchEmbed
from timm.models.vision_transformer import Block
from torch import Tensor, nn
from torch.nn import functional


class QuickGELU(nn.Module):
    """CLIP's activation, x * sigmoid(1.702 x), in place: it acts on the widest tensor of all."""

    def forward(self, hidden: Tensor) -> Tensor:
        return functional.silu(hidden.mul_(1.702), inplace=True).mul_(1 / 1.702)


class Blocks(nn.ModuleList):
    """Pre-norm blocks over tokens, [batch, tokens, width]."""

    def __init__(
        self,
        width: int,
        depth: int,
        *,
        eps: float = 1e-6,
        quick_gelu: bool = False,
        layer_scale: bool = False,
    ) -> None:
        settings: dict[str, Any] = {
            "qkv_bias": True,
            "norm_layer": partial(nn.LayerNorm, eps=eps),
            "act_layer": QuickGELU if quick_gelu else nn.GELU,
            "init_values": 1.0 if layer_scale else None,
        }
        # Every model here has heads of 64 channels.
        super().__init__(Block(width, width // 64, **settings) for _ in range(depth))

    def forward(self, tokens: Tensor, mask: Tensor | None = None) -> Tensor:
        """`mask` is added to the attention logits."""
        for block in self:
            tokens = block(tokens, attn_mask=mask)
        return tokens

    def first_token(self, tokens: Tensor) -> Tensor:
        """`forward(tokens)[:, 0]`, without the last block's work on all the other tokens."""
        blocks: list[Any] = list(self)
        *earlier, last = blocks
        for block in earlier:
            tokens = block(tokens)
        projected = last.attn.qkv(last.norm1(tokens)).unflatten(-1, (3, last.attn.num_heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)  # Each [batch, heads, tokens, 64].
        attended = functional.scaled_dot_product_attention(query[:, :, :1], key, value)
        token = tokens[:, 0] + last.ls1(last.attn.proj(attended.flatten(1)))
        return cast(Tensor, token + last.ls2(last.mlp(last.norm2(token))))


class ImageTransformer(nn.Module):
    """Normalised images, [batch, 3, height, width], to a class token, [batch, width]."""

    def __init__(
        self,
        width: int,
        depth: int,
        patch: int,
        *,
        side: int = 224,
        eps: float = 1e-6,
        quick_gelu: bool = False,
        layer_scale: bool = False,
        patch_bias: bool = True,
        pre_norm: bool = False,
        projection: int | None = None,
    ) -> None:
        super().__init__()
        self.patch_embed = PatchEmbed(None, patch, 3, width, bias=patch_bias, flatten=False)
        self.cls_token = nn.Parameter(torch.empty(1, 1, width))
        self.pos_embed = nn.Parameter(torch.empty(1, 1 + (side // patch) ** 2, width))
        self.norm_pre = nn.LayerNorm(width, eps) if pre_norm else nn.Identity()
        self.blocks = Blocks(width, depth, eps=eps, quick_gelu=quick_gelu, layer_scale=layer_scale)
        self.norm = nn.LayerNorm(width, eps)
        self.proj = nn.Parameter(torch.empty(width, projection)) if projection else None

    def forward(self, images: Tensor) -> Tensor:
        token: Tensor = self.norm(self.blocks.first_token(self.tokens(images)))
        return token if self.proj is None else token @ self.proj

    def tokens(self, images: Tensor) -> Tensor:
        """What enters the first block, [batch, 1 + rows * columns, width]."""
        patches = self.patch_embed(images)  # What does not fill a patch is dropped.
        first = self.cls_token.expand(len(images), -1, -1)
        tokens = torch.cat([first, patches.flatten(2).transpose(1, 2)], dim=1)
        rows, columns = patches.shape[-2:]
        square = images.shape[-1] == images.shape[-2]
        return cast(Tensor, self.norm_pre(tokens + self._positions(rows, columns, square)))

    def _positions(self, rows: int, columns: int, square: bool) -> Tensor:
        side = math.isqrt(self.pos_embed.shape[1] - 1)
        if square and rows == side:
            return self.pos_embed
        grid = self.pos_embed[:, 1:].unflatten(1, (side, side)).permute(0, 3, 1, 2)
        # DINO resamples by a factor, plus 0.1 against rounding. Resampling to a size, as the
        # libraries do, puts the positions elsewhere and moves scores in the fourth decimal.
        factors = (rows + 0.1) / side, (columns + 0.1) / side
        grid = functional.interpolate(grid, scale_factor=factors, mode="bicubic")
        return torch.cat([self.pos_embed[:, :1], grid.flatten(2).transpose(1, 2)], dim=1)
