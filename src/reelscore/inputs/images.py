"""Still images, in whatever mode they were saved."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from reelscore.errors import InputError


def open_image(path: Path) -> Image.Image:
    """An image as 8-bit RGB. Transparency is dropped; EXIF rotation is ignored, as in VBench."""
    try:
        with Image.open(path) as image:
            if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
                levels = np.asarray(image).clip(0, 65535) >> 8
                return Image.fromarray(levels.astype(np.uint8)).convert("RGB")
            return (image.convert("RGBA") if image.mode == "P" else image).convert("RGB")
    except FileNotFoundError:
        raise InputError(f"The image {path} does not exist.") from None
    except UnidentifiedImageError:
        raise InputError(f"{path} is not an image. Save it as JPEG, PNG or WebP.") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"The image {path} cannot be read ({error}). Save it again.") from None


def read_image(path: Path) -> NDArray[np.uint8]:
    """`open_image` as an array [height, width, 3]."""
    return np.array(open_image(path))
