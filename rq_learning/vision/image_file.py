"""Reading a photograph."""

import warnings
from pathlib import Path

from PIL import Image, ImageOps

from rq_learning.arrays import Pixels
from rq_learning.errors import InputError
from rq_learning.vision.frames import rgb_of

MAX_PIXELS = 50_000_000
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")
SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")


def read_image(path: Path) -> Pixels:
    """Return the image in a file as RGB, upright as a viewer shows it."""
    if not path.is_file():
        raise InputError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    too_large = f"{path} has over {MAX_PIXELS // 10**6} million pixels; scale it down"
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow remarks on large images and on odd metadata
        try:
            with Image.open(file, formats=FORMATS) as image:
                if image.width * image.height <= MAX_PIXELS:
                    return rgb_of(ImageOps.exif_transpose(image) or image)
        except Image.DecompressionBombError:
            pass
        except (OSError, SyntaxError, ValueError):
            raise InputError(f"{path} is not a whole {', '.join(FORMATS)} image") from None
    raise InputError(too_large)
