"""Run folders and caches of earlier releases open, whole. Never regenerate these files."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import reelscore
from reelscore.engine import executors

FORMAT_1 = Path(__file__).parent / "format-1"
SCORES = {"temporal_flickering": 0.85}


def ramps():
    """Two videos that brighten by 0.1 and by 0.2 of the range a frame, as near as 8 bits allow."""
    levels = {"slow": [0, 25, 51], "fast": [0, 51, 102]}
    return {
        name: np.array(own, np.uint8)[:, None, None, None] * np.ones((3, 16, 16, 3), np.uint8)
        for name, own in levels.items()
    }


def test_a_format_1_run_opens(tmp_path):
    run = reelscore.load_run(shutil.copytree(FORMAT_1 / "run", tmp_path / "run"))
    assert run.scores == pytest.approx(SCORES)
    assert [(row.sample_id, round(row.value, 6)) for row in run.rows] == [
        ("slow", 0.9),
        ("fast", 0.8),
    ]
    assert [video.frames for video in run.videos] == [3, 3]
    assert "0.85" in reelscore.write_report(run).read_text("utf-8")


def test_a_format_1_cache_is_used(home, monkeypatch):
    shutil.copytree(FORMAT_1 / "results", home / "results")
    monkeypatch.setattr(executors, "score_videos", lambda *_: pytest.fail("it was scored again"))
    run = reelscore.evaluate("vbench", ramps(), fps=8, dimensions="temporal_flickering")
    assert run.scores == pytest.approx(SCORES)
