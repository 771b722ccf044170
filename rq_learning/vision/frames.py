"""Turning a camera's bytes into an RGB frame."""

import io

import cv2
import numpy as np
from PIL import Image

from rq_learning.arrays import Pixels
from rq_learning.errors import InputError
from rq_learning.settings import require_known

MAX_SIDE = 4096  # [pixels]

# ROS encoding: (channels, conversion). OpenCV names a Bayer pattern from its second row.
_EIGHT_BIT = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2RGB),
}
_SIXTEEN_BIT = {name.replace("8", "16"): layout for name, layout in _EIGHT_BIT.items()}
_PACKED = {
    **_EIGHT_BIT,
    **_SIXTEEN_BIT,
    "8uc1": _EIGHT_BIT["mono8"],
    "8uc3": _EIGHT_BIT["bgr8"],
    "8uc4": _EIGHT_BIT["bgra8"],
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
}
# A plane of brightness, then one of colour pairs: (pixels a side that share a pair, conversion).
_PLANAR = {
    "nv12": (2, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (2, cv2.COLOR_YUV2RGB_NV21),
    "nv24": (1, cv2.COLOR_YUV2RGB_NV12),
}
_DEPTH = ("16uc1", "32fc1")


def decode_raw(
    data: bytes, encoding: str, width: int, height: int, step: int, big_endian: bool = False
) -> Pixels:
    """Decode the fields of a sensor_msgs/Image. `step` is the bytes a row, padding included."""
    name, shape = encoding.lower(), f"a {width}×{height} {encoding} image"
    if name in _DEPTH:
        raise InputError(f"{shape} holds depths; set image_topic to the camera's colour images")
    require_known(name, [*_PACKED, *_PLANAR], "image encoding")
    check_size(width, height)
    if name in _PLANAR:
        return _decode_planar(data, name, width, height, step, shape)
    channels, conversion = _PACKED[name]
    if channels == 2 and width % 2:
        raise InputError(f"{shape} needs an even width")
    size = 2 if name in _SIXTEEN_BIT else 1
    rows = _rows(data, 0, height, width * channels * size, step, shape)
    high_bytes = rows[:, 0 if big_endian else size - 1 :: size]
    pixels = np.ascontiguousarray(high_bytes).reshape(height, width, channels)
    return pixels if conversion is None else np.asarray(cv2.cvtColor(pixels, conversion), np.uint8)


def _decode_planar(
    data: bytes, name: str, width: int, height: int, step: int, shape: str
) -> Pixels:
    if width % 2 or height % 2:
        raise InputError(f"{shape} needs even sides")
    shared, conversion = _PLANAR[name]
    bytes_a_pixel = 1 + 2 / shared**2
    if len(data) == step * height and step >= width * bytes_a_pixel:
        step = int(step / bytes_a_pixel)  # this driver counts both planes in `step`
    brightness = _rows(data, 0, height, width, step, shape)
    colour = _rows(
        data, step * height, height // shared, 2 * width // shared, 2 * step // shared, shape
    )
    skip = 2 // shared  # OpenCV takes a pair for every four pixels
    pairs = colour.reshape(len(colour), -1, 2)[::skip, ::skip].reshape(height // 2, width)
    return np.asarray(cv2.cvtColor(np.vstack([brightness, pairs]), conversion), np.uint8)


def _rows(data: bytes, start: int, count: int, length: int, step: int, shape: str) -> Pixels:
    """Return `count` rows of `length` bytes, without their padding."""
    if step < length:
        raise InputError(f"{shape} needs a step of {length} or more, not {step}")
    if len(data) < start + step * count:
        raise InputError(f"{shape} needs {start + step * count} bytes of data, not {len(data)}")
    return np.frombuffer(data, np.uint8, step * count, start).reshape(count, step)[:, :length]


def decode_compressed(data: bytes) -> Pixels:
    """Decode the JPEG or PNG in a sensor_msgs/CompressedImage."""
    try:
        # Pillow tells the size before it decodes, and refuses a cut-off file; OpenCV does neither.
        with Image.open(io.BytesIO(data), formats=["JPEG", "PNG"]) as image:
            check_size(*image.size)
            return rgb_of(image)
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError("a compressed image is not a whole JPEG or PNG") from None


def rgb_of(image: Image.Image) -> Pixels:
    """Decode one of Pillow's images."""
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        return np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3)
    return np.asarray(image.convert("RGB"))


def check_size(width: int, height: int) -> None:
    """Refuse a frame that is too small or too large."""
    if not 8 <= min(width, height) <= max(width, height) <= MAX_SIDE:
        raise InputError(f"an image's sides must be 8 to {MAX_SIDE} pixels, not {width}×{height}")
