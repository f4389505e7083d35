import pytest

from support.videos import moving, write_video


@pytest.fixture
def clips(tmp_path):
    """Six different videos, of 6 to 26 frames, alone in a folder."""
    return [
        write_video(tmp_path / "videos" / f"v{n}.mp4", moving(6 + 4 * n, 64, 96, step=n, seed=n))
        for n in range(6)
    ]
