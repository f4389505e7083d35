"""Comparing tensors with the fingerprints in `expected-grit.json` and `expected-tag2text.json`."""

import json

import pytest

CLIPS = "reference/seeded/clips"


def recorded(shared, model, clip):
    """What the reference computed on a clip, and the tolerances."""
    whole = json.loads((shared / f"reference/seeded/expected-{model}.json").read_text())
    return whole["videos"][f"{CLIPS}/{clip}.mp4"], whole["about"]["tolerance"]


def assert_fingerprint(tensor, expected, tolerance):
    flat = tensor.double().flatten()
    found = {
        "shape": list(tensor.shape),
        "mean": flat.mean().item(),
        "std": flat.std(correction=0).item(),
        "probe": [flat[len(flat) * (2 * i + 1) // 8].item() for i in range(4)],
    }
    for key, value in expected.items():
        assert found[key] == pytest.approx(value, abs=tolerance["fingerprint"]), key
