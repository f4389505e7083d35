import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reelscore.video.clips import clip_rate, clip_spans, scene_spans


def test_the_last_clip_overlaps_the_one_before():
    assert clip_spans(range(81), 32) == [range(32), range(32, 64), range(49, 81)]


@pytest.mark.parametrize(("fps", "rate"), [(30000 / 1001, 29), (23.976, 23), (16, 16), (0.5, 1)])
def test_frame_rates_are_cut_to_whole_numbers(fps, rate):
    assert clip_rate(fps) == rate


def test_scenes_run_from_cut_to_cut():
    assert scene_spans(40, []) == [range(40)]
    assert scene_spans(40, [18, 34]) == [range(18), range(18, 34), range(34, 40)]


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(0, 50), st.integers(1, 300), st.integers(1, 60))
def test_clips_cover_a_scene_with_as_few_of_full_length_as_can_be(start, count, length):
    scene = range(start, start + count)
    clips = clip_spans(scene, length)
    assert set().union(*clips) == set(scene)
    assert {len(clip) for clip in clips} == {min(count, length)}
    assert len(clips) == -(-count // length)
