"""GRiT's image encoder: ViT-B/16 with windows and relative positions (ViTDet).

Shapes: n images on a grid of h x w patches, channels last.
"""

import torch
from timm.layers.mlp import Mlp
from torch import Tensor, nn
from torch.nn import functional as F

WIDTH, HEADS, HEAD_WIDTH = 768, 12, 64
_WINDOW = 14
_GLOBAL_BLOCKS = (2, 5, 8, 11)
_TRAINED_GRID = 64
# Attention's bias has an entry per pair of patches: 650 MB for one 720p frame if made at once.
_BIAS_ENTRIES = 2**24


class VisionTransformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, WIDTH, kernel_size=16, stride=16)
        self.pos_embed = nn.Parameter(torch.empty(1, 1 + 14 * 14, WIDTH))
        self.blocks = nn.Sequential(*(Block(windowed=i not in _GLOBAL_BLOCKS) for i in range(12)))

    def forward(self, images: Tensor) -> Tensor:
        """[n, 3, 16 h, 16 w] -> [n, 768, h, w]."""
        x = self.patches(images)
        positions = self.pos_embed[:, 1:].reshape(1, 14, 14, WIDTH).permute(0, 3, 1, 2)
        x = x + F.interpolate(positions, size=x.shape[2:], mode="bicubic")
        features: Tensor = self.blocks(x.permute(0, 2, 3, 1).contiguous())
        return features.permute(0, 3, 1, 2)


class Block(nn.Module):
    def __init__(self, windowed: bool) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.attn = Attention(windowed)
        self.norm2 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.mlp = Mlp(WIDTH, 4 * WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        """[n, h, w, 768] -> the same."""
        x = x + self.attn(self.norm1(x))
        result: Tensor = x + self.mlp(self.norm2(x))
        return result


class Attention(nn.Module):
    """Attention within windows of 14 x 14 patches, or over the whole image."""

    def __init__(self, windowed: bool) -> None:
        super().__init__()
        self.windowed = windowed
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.proj = nn.Linear(WIDTH, WIDTH)
        offsets = 2 * (_WINDOW if windowed else _TRAINED_GRID) - 1
        self.rel_pos_h = nn.Parameter(torch.empty(offsets, HEAD_WIDTH))
        self.rel_pos_w = nn.Parameter(torch.empty(offsets, HEAD_WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        """[n, h, w, 768] -> the same."""
        qkv = self.qkv(x)
        result: Tensor = self.proj(
            self._attend_in_windows(qkv) if self.windowed else self._attend(qkv)
        )
        return result

    def _attend_in_windows(self, qkv: Tensor) -> Tensor:
        n, h, w, _ = qkv.shape
        rows, columns = -(-h // _WINDOW), -(-w // _WINDOW)
        # Windows are filled up with zero patches, which take part in attention. A zero patch
        # projects to the bias, so we pad after the projection and do not pay for it.
        padded = self.qkv.bias.to(qkv.dtype).repeat(n, rows * _WINDOW, columns * _WINDOW, 1)
        padded[:, :h, :w] = qkv
        windows = padded.view(n, rows, _WINDOW, columns, _WINDOW, -1).transpose(2, 3)
        mixed = self._attend(windows.reshape(-1, _WINDOW, _WINDOW, 3 * WIDTH))
        mixed = mixed.view(n, rows, columns, _WINDOW, _WINDOW, WIDTH).transpose(2, 3)
        return mixed.reshape(n, rows * _WINDOW, columns * _WINDOW, WIDTH)[:, :h, :w]

    def _attend(self, qkv: Tensor) -> Tensor:
        """[n, h, w, 3 * 768] -> [n, h, w, 768]."""
        n, h, w, _ = qkv.shape
        query, key, value = qkv.view(n, h * w, 3, HEADS, HEAD_WIDTH).permute(2, 0, 3, 1, 4)
        grid = query.reshape(n, HEADS, h, w, HEAD_WIDTH)
        # How much each query favours each row and each column of keys.
        by_row = torch.einsum("nahwc,hkc->nahwk", grid, _by_pair(self.rel_pos_h, h)).flatten(2, 3)
        by_col = torch.einsum("nahwc,wkc->nahwk", grid, _by_pair(self.rel_pos_w, w)).flatten(2, 3)

        step = max(1, _BIAS_ENTRIES // (n * HEADS * h * w))
        parts = []
        for queries, rows, columns in zip(
            *(x.contiguous().split(step, dim=2) for x in (query, by_row, by_col)), strict=True
        ):
            bias = (rows[..., :, None] + columns[..., None, :]).flatten(3)
            parts.append(F.scaled_dot_product_attention(queries, key, value, attn_mask=bias))
        return torch.cat([part.transpose(1, 2) for part in parts], dim=1).view(n, h, w, WIDTH)


def _by_pair(table: Tensor, size: int) -> Tensor:
    """A vector per offset [offsets, 64], stretched to this grid -> per pair [size, size, 64]."""
    stretched = F.interpolate(table.T[None], size=2 * size - 1, mode="linear")[0].T
    places = torch.arange(size, device=table.device)
    return stretched[places[:, None] - places[None, :] + size - 1]
