"""RAFT, AMT and MUSIQ through their loaders, against the reference on seeded checkpoints."""

import json
from pathlib import Path

import numpy as np
import pytest

from reelscore.metrics.dynamic import DynamicDegree
from reelscore.metrics.flicker import Flickering
from reelscore.metrics.imaging import MODES, ImagingQuality
from reelscore.metrics.smoothness import MotionSmoothness
from reelscore.metrics.static import StaticOnly
from support.scoring import score
from support.videos import read_video

CLIPS = [f"reference/seeded/clips/{name}.mp4" for name in ("cat", "firework", "street")]
OTHER = json.loads(Path(__file__).with_name("motion_reference.json").read_text())


@pytest.fixture
def expected(shared, seeded):
    for name in ("raft-things", "amt-s", "musiq-spaq"):
        seeded(name)
    return json.loads((shared / "reference/seeded/expected.json").read_text())["dimensions"]


@pytest.fixture
def others(shared):
    """Nineteen frames of 203x135, and a GIF of twenty: both longer than one chunk."""
    odd = read_video(shared / "videos/cosmos3.mp4")[:57:3, 60:195, 130:333]
    return {"odd": odd, "gif": shared / "videos/sana.gif"}


def values(record):
    assert record.status == "scored", record.reason
    return np.array(record.evidence["timeline"]["values"])


def near(wanted, tolerance):
    return pytest.approx(wanted, abs=tolerance, rel=0)


@pytest.mark.parametrize("clip", CLIPS)
def test_dynamic_degree(expected, shared, clip):
    wanted, tolerance = (expected["dynamic_degree"][key] for key in ("videos", "tolerance"))
    record = score(DynamicDegree(exhaustive=True), shared / clip)
    assert values(record) == near(wanted[clip]["pair_motion"], tolerance["pair_motion"])
    assert record.value == wanted[clip]["score"]
    for field in ("sampled_frames", "threshold", "count_needed", "count_above"):
        assert record.evidence[field] == wanted[clip][field]


@pytest.mark.parametrize("clip", CLIPS)
def test_motion_smoothness(expected, shared, clip):
    wanted, tolerance = (expected["motion_smoothness"][key] for key in ("videos", "tolerance"))
    record = score(MotionSmoothness(), shared / clip)
    assert 255 * (1 - values(record)) == near(wanted[clip]["frame_mae"], tolerance["frame_mae"])
    assert record.value == near(wanted[clip]["score"], tolerance["score"])


@pytest.mark.parametrize("clip", CLIPS)
def test_imaging_quality(expected, shared, clip):
    wanted, tolerance = (expected["imaging_quality"][key] for key in ("videos", "tolerance"))
    record = score(ImagingQuality(), shared / clip)
    assert 100 * values(record) == near(wanted[clip]["frame_scores"], tolerance["frame_scores"])
    assert 100 * record.value == near(wanted[clip]["score"], tolerance["score"])


def test_dynamic_degree_at_an_odd_size(expected, others):
    record = score(DynamicDegree(exhaustive=True), others["odd"])
    tolerance = expected["dynamic_degree"]["tolerance"]["pair_motion"]
    assert values(record) == near(OTHER["odd"]["pair_motion"], tolerance)
    assert record.value == OTHER["odd"]["dynamic"]


@pytest.mark.parametrize("name", ["odd", "gif"])
def test_motion_smoothness_of_other_videos(expected, others, name):
    record = score(MotionSmoothness(), others[name])
    tolerance = expected["motion_smoothness"]["tolerance"]
    assert 255 * (1 - values(record)) == near(OTHER[name]["frame_mae"], tolerance["frame_mae"])
    assert record.value == near(OTHER[name]["smoothness"], tolerance["score"])


@pytest.mark.parametrize("name", ["odd", "gif"])
def test_imaging_quality_of_other_videos(expected, others, name):
    tolerance = expected["imaging_quality"]["tolerance"]["frame_scores"]
    scores = 100 * values(score(ImagingQuality(), others[name]))
    assert scores == near(OTHER[name]["frame_scores"], tolerance)


@pytest.mark.parametrize("mode", MODES)
def test_imaging_modes(expected, shared, mode):
    frame = read_video(shared / "videos/hunyuanvideo-i2v-firework-official.mp4")[30:31]
    tolerance = expected["imaging_quality"]["tolerance"]["frame_scores"]
    assert 100 * score(ImagingQuality(mode), frame).value == near(OTHER["modes"][mode], tolerance)


def test_static_filter(expected, shared):
    clip = shared / "reference/seeded/clips/penguin.mp4"
    evidence = score(StaticOnly(Flickering(), exhaustive=True), clip).evidence
    tolerance = expected["dynamic_degree"]["tolerance"]["pair_motion"]
    motions = evidence["pair_motion"] + evidence["end_motion"]
    assert motions == near(OTHER["static"]["pair_motion"], tolerance)
    assert evidence["static"] == OTHER["static"]["static"]
