import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reelscore.video.key_frames import KeyFrameSelector

COUNT = 240


def texture(width):
    noise = np.random.default_rng(0).integers(0, 256, (9, width // 8, 3), dtype=np.uint8)
    return cv2.resize(noise, (width, 72), interpolation=cv2.INTER_CUBIC)


def select(frames, budget):
    selector = KeyFrameSelector(len(frames), budget)
    for index, frame in enumerate(frames):
        selector.offer(index, frame)
    return selector


def still():
    return np.repeat(texture(96)[None], COUNT, axis=0)


def panning():
    scene = texture(96 + COUNT)
    return np.stack([scene[:, shift // 2 : shift // 2 + 96] for shift in range(COUNT)])


@pytest.mark.parametrize("scene", [still, panning])
@pytest.mark.parametrize("budget", [4, 8, 20])
@pytest.mark.parametrize("start", [3, 92, 141, 232])
def test_a_three_frame_event_that_even_sampling_misses_is_kept(scene, budget, start):
    frames, event = scene(), set(range(start, start + 3))
    frames[start : start + 3, 20:44, 30:54] = 255
    assert not event & set(np.linspace(0, COUNT - 1, budget).round())

    assert event & set(select(frames, budget).kept())


def test_the_spare_frames_go_where_the_picture_moves():
    frames = still()
    for index in range(COUNT):
        left = int(np.interp(index, (160, 200), (0, 72)))
        frames[index, 24:48, left : left + 24] = 255
    selector = select(frames, 12)

    spare = set(selector.kept()) - selector.coverage
    assert len(spare) == 6
    assert sum(160 <= index <= 200 for index in spare) >= 5


def test_the_return_from_a_flash_is_not_a_second_event():
    frames = still()
    frames[100:103] = 255

    assert select(frames, 12).sudden() == [100]


def test_a_still_video_is_covered_evenly():
    selector = select(still(), 20)

    assert selector.sudden() == []
    assert np.diff(list(selector.kept())).max() <= 2 * COUNT / 20


@settings(max_examples=40, derandomize=True, deadline=None)
@given(count=st.integers(1, 60), budget=st.integers(2, 24), seed=st.integers(0, 9))
def test_the_budget_is_spent_on_the_videos_own_frames_from_first_to_last(count, budget, seed):
    frames = np.random.default_rng(seed).integers(0, 256, (count, 3, 5, 3), dtype=np.uint8)
    kept = select(frames, budget).kept()

    assert list(kept) == sorted(kept)
    assert len(kept) == min(count, budget)
    assert {0, count - 1} <= set(kept)
    assert all(np.array_equal(frames[index], frame) for index, frame in kept.items())
    assert all(gap <= count / max(1, budget // 2 - 1) + 1 for gap in np.diff(list(kept)))


def test_memory_is_the_budget_and_holds_no_chunk():
    rng, selector, shape = np.random.default_rng(0), KeyFrameSelector(160, 8), (240, 320, 3)
    tracemalloc.start()
    for start in range(0, 160, 16):
        chunk = rng.integers(0, 256, (16, *shape), dtype=np.uint8)
        for offset in range(16):
            selector.offer(start + offset, chunk[offset])
    del chunk
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert held < 12 * np.prod(shape)
