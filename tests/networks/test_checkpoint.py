import argparse
import warnings
import zipfile

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from reelscore.errors import AssetError
from reelscore.networks.checkpoint import load_strictly, read_tensors


class Runs:
    """Unpickling this creates a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def load(path, key=None):
    return load_strictly(torch.nn.Linear(3, 2, device="meta"), read_tensors(path, key), path)


@pytest.mark.parametrize("zipped", [True, False])
def test_extras_and_half_precision_load_and_nothing_runs(tmp_path, zipped):
    weight = torch.arange(12.0).half()[4:10].view(3, 2).T
    state = {
        "module.weight": weight,
        "module.bias": torch.nn.Parameter(torch.ones(2)),
        "unused": weight,
    }
    extras = [
        argparse.Namespace(rate=np.float64(0.1)),
        np.arange(3),
        Runs(tmp_path / "ran"),
        {1, 2},
    ]
    path = tmp_path / "w.pth"
    torch.save({"state_dict": state, "extras": extras}, path, _use_new_zipfile_serialization=zipped)
    linear = load(path, "state_dict")
    assert linear.weight.dtype == torch.float32
    assert linear.weight.tolist() == [[4, 6, 8], [5, 7, 9]]
    assert not (tmp_path / "ran").exists()


def test_torchscript_safetensors_and_zipped_files_load(tmp_path):
    linear = torch.nn.Linear(3, 2)
    with warnings.catch_warnings(action="ignore"):
        torch.jit.save(torch.jit.trace(linear, torch.ones(1, 3)), tmp_path / "script.pt")
    save_file(linear.state_dict(), tmp_path / "w.safetensors")
    torch.save(linear.state_dict(), tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    with zipfile.ZipFile(tmp_path / "hub.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "old.pth", "old.pth")
    for name in ("script.pt", "w.safetensors", "hub.zip"):
        assert torch.equal(load(tmp_path / name).weight, linear.weight)


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"weight": torch.ones(2, 3)}, "lacks bias"),
        ({"weight": torch.ones(3, 3), "bias": torch.ones(2)}, r"weight has shape \[3, 3\]"),
    ],
)
def test_another_model_is_refused(tmp_path, state, cause):
    torch.save(state, tmp_path / "w.pth")
    with pytest.raises(AssetError, match=rf"w\.pth .*{cause}"):
        load(tmp_path / "w.pth")


@pytest.mark.parametrize("keep", [0, 1, 300])
def test_a_cut_file_is_refused(tmp_path, keep):
    path = tmp_path / "w.pth"
    torch.save(torch.nn.Linear(3, 2).state_dict(), path)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(AssetError, match=r"w\.pth cannot be read"):
        load(path)
