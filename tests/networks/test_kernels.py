"""The diverted arithmetic against plain PyTorch's."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from reelscore.errors import UsageError
from reelscore.networks import onednn
from reelscore.networks.runtime import Runtime

#: The least and the most that a layer's output may differ, as a share of its mean size.
ERRORS = {
    "float32": (0, 1e-5),
    "float16": (1e-5, 1e-3),
    "bfloat16": (5e-4, 1e-2),
    "int8": (5e-4, 3e-2),
}


@pytest.fixture(params=["this CPU", "plain AVX-512", "not x86"], autouse=True)
def processor(request, monkeypatch):
    torch.manual_seed(0)
    if request.param != "this CPU":
        monkeypatch.setattr(onednn, "has_instructions", lambda precision: precision == "float32")
        monkeypatch.setattr(onednn, "has_wide_vectors", lambda: True)
    if request.param == "not x86":
        monkeypatch.setattr(onednn, "available", lambda: False)


def error(precision, compute, *inputs, **options):
    with torch.no_grad():
        wanted = compute(*inputs, **options)
    with Runtime.choose("cpu", precision).inference():
        compute(*inputs, **options)  # The second call uses the weights that the first converted.
        found = compute(*inputs, **options)
    assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
    return (found - wanted).abs().mean() / wanted.abs().mean()


@pytest.mark.parametrize("precision", ERRORS)
@pytest.mark.parametrize("shape", [(64,), (3, 64), (2, 100, 64)])
@pytest.mark.parametrize("bias", [True, False])
def test_linear(precision, shape, bias):
    least, most = ERRORS[precision]
    strided = torch.randn(*shape, 2)[..., 0]
    assert least <= error(precision, nn.Linear(64, 96, bias), strided) <= most


@pytest.mark.parametrize("precision", ERRORS)
@pytest.mark.parametrize("layout", [torch.channels_last, torch.contiguous_format])
@pytest.mark.parametrize("geometry", [{}, {"stride": 2, "padding": (0, 2)}, {"padding": "same"}])
def test_convolution(precision, layout, geometry):
    with_int8 = "bfloat16" if onednn.has_instructions("bfloat16") else "float32"
    least, most = ERRORS[with_int8 if precision == "int8" else precision]
    images = torch.randn(2, 32, 9, 14).contiguous(memory_format=layout)
    assert least <= error(precision, nn.Conv2d(32, 48, (3, 5), **geometry), images) <= most


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("variant", ["plain", "scale", "bias", "boolean", "causal"])
def test_attention(precision, variant, monkeypatch):
    monkeypatch.setattr(onednn, "_LOGITS_AT_ONCE", 30_000)
    options = {
        "plain": {},
        "scale": {"scale": 0.05},
        "bias": {"attn_mask": torch.randn(3, 1, 260)},
        "boolean": {"attn_mask": torch.rand(260, 260) > 0.5},
        "causal": {"is_causal": True},
    }[variant]
    inputs = torch.randn(3, 2, 260, 3, 16).transpose(2, 3)
    most = ERRORS[precision][1]
    assert error(precision, F.scaled_dot_product_attention, *inputs, **options) <= most


def test_one_convolution_over_many_sizes_and_back():
    layer = nn.Conv2d(32, 48, 3, padding=1).requires_grad_(False)
    sides = (4, 9, 13, 25, 30, 44, 64, 4)
    images = [torch.randn(1, side, 22, 32).permute(0, 3, 1, 2) for side in sides]
    with Runtime.choose("cpu").inference():
        found = [layer(image) for image in images]
    torch.testing.assert_close(found, [layer(image) for image in images])


def test_a_head_that_writes_scores_stays_in_float32():
    assert error("int8", nn.Linear(64, 1), torch.randn(100, 64)) < 1e-5


def test_int8_gives_a_frame_the_same_numbers_in_any_batch():
    layer, rows = nn.Linear(64, 64), torch.randn(5, 64) * torch.logspace(0, 4, 5)[:, None]
    with Runtime.choose("cpu", "int8").inference():
        assert layer(rows)[:1].equal(layer(rows[:1]))


def test_int8_does_not_overflow_on_the_largest_values():
    layer = nn.Linear(256, 64, bias=False)
    nn.init.ones_(layer.weight)
    assert error("int8", layer, torch.tensor([[1.0], [-1.0]]).expand(2, 256)) < 1e-5


def test_int8_does_not_turn_nan_into_a_number():
    layer, rows = nn.Linear(64, 64), torch.randn(2, 64)
    rows[0, 3] = torch.nan
    with Runtime.choose("cpu", "int8").inference():
        assert layer(rows).isnan().all(dim=1).tolist() == [True, False]


def test_arithmetic_outside_a_network_is_untouched():
    layer, rows = nn.Linear(64, 64), torch.randn(5, 64)
    before = layer(rows)
    with Runtime.choose("cpu", "bfloat16").inference():
        assert not layer(rows).equal(before)
    assert layer(rows).equal(before)
    assert layer(rows).requires_grad


def test_int8_on_a_gpu_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with pytest.raises(UsageError, match="float16"):
        Runtime.choose("cuda", "int8")
