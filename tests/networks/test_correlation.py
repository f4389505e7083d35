import pytest
import torch

from reelscore.networks import correlation
from reelscore.networks.correlation import Correlation


@pytest.mark.parametrize("reach", [0.5, 6, 100])
def test_large_frames_read_in_bands_what_small_ones_read_from_the_volume(monkeypatch, reach):
    torch.manual_seed(0)
    source, target = torch.randn(2, 2, 8, 37, 21)
    flow = reach * torch.randn(2, 2, 37, 21)
    whole = Correlation(source, target, 4).around(flow)
    monkeypatch.setattr(correlation, "MAX_VOLUME_BYTES", 0)
    monkeypatch.setattr(correlation, "_BAND_POSITIONS", 30)
    banded = Correlation(source, target, 4).around(flow)
    assert whole.abs().max() > 1
    torch.testing.assert_close(banded, whole, atol=1e-4, rtol=0)
