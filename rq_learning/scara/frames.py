"""Turning a camera's bytes into an RGB frame."""

import io

import cv2
import numpy as np
from PIL import Image

from rq_learning.arrays import Pixels
from rq_learning.errors import InputError
from rq_learning.settings import require_known

MAX_SIDE = 4096  # [pixels]

# ROS encoding: (bytes a pixel, conversion). OpenCV names a Bayer pattern from its second row.
_ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8uc3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
}


def decode_raw(data: bytes, encoding: str, width: int, height: int, step: int) -> Pixels:
    """Decode the fields of a sensor_msgs/Image. `step` is the bytes a row, padding included."""
    require_known(encoding.lower(), _ENCODINGS, "image encoding")
    _check_size(width, height)
    depth, conversion = _ENCODINGS[encoding.lower()]
    shape = f"a {width}×{height} {encoding} image"
    if step < width * depth:
        raise InputError(f"{shape} needs a step of {width * depth} or more, not {step}")
    if len(data) < step * height:
        raise InputError(f"{shape} needs {step * height} bytes of data, not {len(data)}")
    if depth == 2 and width % 2:
        raise InputError(f"{shape} needs an even width")
    rows = np.frombuffer(data, np.uint8, step * height).reshape(height, step)
    pixels = np.ascontiguousarray(rows[:, : width * depth]).reshape(height, width, depth)
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion), np.uint8)


def decode_compressed(data: bytes) -> Pixels:
    """Decode the JPEG or PNG in a sensor_msgs/CompressedImage."""
    try:
        # Pillow tells the size before it decodes, and refuses a cut-off file; OpenCV does neither.
        with Image.open(io.BytesIO(data), formats=["JPEG", "PNG"]) as image:
            _check_size(*image.size)
            return np.asarray(image.convert("RGB"))
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError("a compressed image is not a whole JPEG or PNG") from None


def _check_size(width: int, height: int) -> None:
    if not 8 <= min(width, height) <= max(width, height) <= MAX_SIDE:
        raise InputError(f"an image's sides must be 8 to {MAX_SIDE} pixels, not {width}×{height}")
