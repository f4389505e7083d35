import numpy as np
import pytest
from PIL import Image

from reelscore.errors import InputError
from reelscore.inputs.images import read_image

RAMP = np.linspace(40, 200, 24).astype(np.uint8)[None, :, None].repeat(16, 0).repeat(3, 2)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("L", "jpg"), ("LA", "png"), ("P", "png"), ("RGBA", "png"), ("CMYK", "jpg"), ("RGBA", "webp")],
)
def test_every_mode_reads_as_the_same_picture(tmp_path, mode, suffix):
    path = tmp_path / f"ramp.{suffix}"
    Image.fromarray(RAMP).convert(mode, palette=Image.Palette.ADAPTIVE).save(path, quality=95)
    picture = read_image(path)
    assert (picture.shape, picture.dtype) == (RAMP.shape, np.uint8)
    assert np.abs(picture.astype(int) - RAMP).max() <= 4


def test_sixteen_bit_grey_is_scaled_not_clipped(tmp_path):
    Image.fromarray(RAMP[..., 0].astype(np.uint16) * 257).save(tmp_path / "deep.png")
    assert np.array_equal(read_image(tmp_path / "deep.png"), RAMP)


def test_faults_name_the_file(tmp_path):
    (tmp_path / "page.jpg").write_text("<html>")
    Image.fromarray(RAMP).save(tmp_path / "cut.png", compress_level=0)
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:300])
    faults = {
        "page.jpg": "is not an image",
        "cut.png": "cannot be read",
        "no.png": "does not exist",
    }
    for name, cause in faults.items():
        with pytest.raises(InputError, match=f"{name} {cause}"):
            read_image(tmp_path / name)
