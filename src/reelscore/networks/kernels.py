"""Faster, and optionally less precise, arithmetic for every network at once.

Networks are plain float32 PyTorch. While one runs, its linear layers, convolutions and attention
are diverted here. Each takes and returns float32, so positions, norms and sums keep full precision.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

from reelscore.networks import onednn

_TYPES = {"float16": torch.float16, "bfloat16": torch.bfloat16}
# Narrower layers cost little, and read or write pixels, flow and scores: they stay in float32.
_MIN_CHANNELS = 32
# A convolution's weight is packed for each shape of input, and GRiT's pyramid has five.
_MOST_FORMS = 5


class Kernels:
    """The arithmetic of one device and precision, with the weights that it has converted."""

    def __init__(self, device: torch.device, precision: str) -> None:
        self._int8 = precision == "int8"
        # int8 is for linear layers. The others take bfloat16 with it, where that is any faster.
        paired = self._int8 and onednn.has_instructions("bfloat16")
        self._type = torch.bfloat16 if paired else _TYPES.get(precision, torch.float32)
        self._onednn = device.type == "cpu" and onednn.available()
        #: Without the instructions, values are rounded and then multiplied in float32.
        self.native = device.type != "cpu" or onednn.has_instructions(precision)
        self._converted = WeakIdKeyDictionary()
        self._routes: dict[Any, Callable[..., Any]] = {
            F.linear: self._linear,
            F.conv2d: self._conv2d,
            F.scaled_dot_product_attention: self._attention,
        }

    def active(self) -> TorchFunctionMode:
        """A context that diverts the calls made in this thread, and changes nothing else."""
        return _Diversion(self._routes)

    def _once(self, weight: Tensor, form: Hashable, convert: Callable[[], Any]) -> Any:
        forms = self._converted.setdefault(weight, {})
        if form not in forms:
            if len(forms) == _MOST_FORMS:
                del forms[next(iter(forms))]
            forms[form] = convert()
        return forms[form]

    def _lowered(self, tensor: Tensor, dtype: torch.dtype) -> Tensor:
        return tensor.to(dtype) if self.native else tensor.to(dtype).float()

    def _type_for(self, weight: Tensor) -> torch.dtype:
        return self._type if _reducible(weight) else torch.float32

    def _linear(self, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        if input.dtype != torch.float32 or not input.numel() or weight.dim() != 2:
            return F.linear(input, weight, bias)
        if self._int8 and _reducible(weight):
            return self._linear_int8(input, weight, bias)
        dtype = self._type_for(weight)
        if dtype == torch.float32:
            if not self._onednn:
                return F.linear(input, weight, bias)
            few_rows = input.numel() <= onednn.FEW_ROWS * weight.shape[1]
            if few_rows and isinstance(weight, nn.Parameter):
                plain = weight
                weight = self._once(plain, "packed", lambda: onednn.pack_linear(plain))
            return onednn.linear(input, weight, bias)
        pack = onednn.pack_linear if self._onednn else Tensor.contiguous
        lowered = self._once(weight, "lowered", lambda: pack(self._lowered(weight, dtype)))
        multiply = onednn.linear if self._onednn else F.linear
        bias = None if bias is None else self._lowered(bias, dtype)
        return multiply(self._lowered(input, dtype), lowered, bias).to(dtype).float()

    def _linear_int8(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """Each token and output channel has its own scale, so batching changes nothing."""
        rows = input.reshape(-1, weight.shape[1])
        scales = _scales(rows, 127)
        # The cast truncates, so the added half rounds.
        offset = rows.new_tensor(onednn.INT8_ZERO + 0.5)
        levels = torch.addcmul(offset, rows, scales.reciprocal()).to(torch.uint8)
        weight_levels, weight_scales = self._once(weight, "int8", lambda: self._quantised(weight))
        if self.native:
            output = onednn.linear_int8(levels, weight_levels, weight_scales)
        else:
            output = F.linear(levels.float() - onednn.INT8_ZERO, weight_levels.float())
            output *= weight_scales
        if bias is None:
            output *= scales
        else:
            torch.addcmul(bias, output, scales, out=output)
        return output.view(*input.shape[:-1], -1)

    def _quantised(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        scales = _scales(weight, onednn.INT8_WEIGHT_LEVELS)
        levels = (weight / scales).round_().to(torch.int8)
        return onednn.pack_int8(levels) if self.native else levels, scales.flatten()

    def _conv2d(
        self,
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Tensor:
        geometry = stride, padding, dilation, groups
        if input.dtype != torch.float32 or not isinstance(weight, nn.Parameter):
            return F.conv2d(input, weight, bias, *geometry)
        dtype = self._type_for(weight)
        input = self._lowered(input, dtype)
        bias = None if bias is None else self._lowered(bias, dtype)
        if self._onednn and onednn.can_convolve(input, geometry):
            packed = self._once(
                weight,
                input.shape,
                lambda: onednn.pack_conv(self._lowered(weight, dtype), geometry, input.shape),
            )
            output = onednn.conv2d(input, packed, bias, geometry)
        elif dtype == torch.float32:
            output = F.conv2d(input, weight, bias, *geometry)
        else:
            lowered = self._once(weight, "lowered", lambda: self._lowered(weight, dtype))
            output = F.conv2d(input, lowered, bias, *geometry)
        return output.to(dtype).float()

    def _attention(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        attn_mask: Tensor | None = None,
        *others: Any,
        **options: Any,
    ) -> Tensor:
        attend = F.scaled_dot_product_attention
        if query.dtype != torch.float32:
            return attend(query, key, value, attn_mask, *others, **options)
        scale = options.get("scale") or 1 / math.sqrt(query.shape[-1])
        plain = not any(others) and not any(v for name, v in options.items() if name != "scale")
        if self._onednn and plain and onednn.can_attend(query, key, value, attn_mask):
            query, key, value = (self._lowered(x, self._type) for x in (query * scale, key, value))
            return onednn.attention(query, key, value, attn_mask)
        if query.is_cpu:  # PyTorch's attention is no faster there in half precision.
            return attend(query, key, value, attn_mask, *others, **options)
        query, key, value = (part.to(self._type) for part in (query, key, value))
        if attn_mask is not None and attn_mask.is_floating_point():
            attn_mask = attn_mask.to(self._type)
        return attend(query, key, value, attn_mask, *others, **options).float()


class _Diversion(TorchFunctionMode):
    def __init__(self, routes: dict[Any, Callable[..., Any]]) -> None:
        super().__init__()
        self._routes = routes

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        return self._routes.get(func, func)(*args, **(kwargs or {}))


def _reducible(weight: Tensor) -> bool:
    return isinstance(weight, nn.Parameter) and min(weight.shape[:2]) >= _MIN_CHANNELS


def _scales(rows: Tensor, levels: int) -> Tensor:
    """For each row, the step at which its largest value is `levels` steps from zero."""
    largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    return largest.clamp_(min=1e-12) / levels
