"""A pinhole camera's view of square marks: their corners, and the frame that shows them."""

import functools
from collections.abc import Sequence

import cv2
import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.errors import InputError
from rq_learning.sim.spatial.settings import FRAME_SHAPE, SpatialRig

# A mark's corners in its own axes, in ArUco's order. Facing the camera, those are the camera's.
SQUARE = np.array([[-0.5, -0.5, 0], [0.5, -0.5, 0], [0.5, 0.5, 0], [-0.5, 0.5, 0]])
MIDDLE = (np.array(FRAME_SHAPE[1::-1]) - 1) / 2
BACKGROUND = (184, 190, 198)
_SIDE, _MARGIN = 120, 20  # [pixels] of a mark's picture, and of the paper round it
_NEAREST = 0.01  # [m]


def projected(rig: SpatialRig, mark: Floats, side: float) -> Floats:
    """Return the corners [pixels] of a mark at that pose in the camera; NaN if it cannot show."""
    points = side * SQUARE @ mark[:3, :3].T + mark[:3, 3]
    if points[:, 2].min() < _NEAREST or mark[:3, 2] @ mark[:3, 3] <= 0:
        return np.full((4, 2), np.nan)
    focal = rig.focal_length * np.array([-1.0 if rig.mirrored else 1.0, 1.0])
    return MIDDLE + focal * points[:, :2] / points[:, 2:]


def in_view(corners: Floats, margin: float = 0.0) -> bool:
    """Whether all corners are that many pixels inside the frame."""
    return bool((np.abs(corners - MIDDLE) <= MIDDLE - margin).all())


@functools.cache
def marker_picture() -> Pixels:
    """Return marker 0 of DICT_4X4_50 on white paper, as RGBA."""
    if not hasattr(cv2, "aruco"):
        raise InputError("the simulated marker needs OpenCV 4.7 or newer, or its contrib modules")
    draw = getattr(cv2.aruco, "generateImageMarker", None) or cv2.aruco.drawMarker  # type: ignore[attr-defined]
    marker = draw(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50), 0, _SIDE)
    paper = np.pad(marker, _MARGIN, constant_values=255)
    return np.dstack([paper, paper, paper, np.full_like(paper, 255)])


@functools.cache
def disc_picture(colour: tuple[int, int, int]) -> Pixels:
    """Return a disc that fills a mark's square, as RGBA."""
    offsets = np.arange(_SIDE + 2 * _MARGIN) - _MARGIN - (_SIDE - 1) / 2
    inside = np.hypot(offsets[:, None], offsets) <= _SIDE / 2
    return (inside[..., None] * np.array([*colour, 255])).astype(np.uint8)


def rendered(marks: Sequence[tuple[Pixels, Floats]]) -> Pixels:
    """Return a frame with each picture warped onto its corners, the later over the earlier."""
    frame = _empty_frame().copy()
    for picture, corners in marks:
        draw(frame, picture, corners)
    return frame


def draw(frame: Pixels, picture: Pixels, corners: Floats) -> None:
    """Warp a mark's picture onto its corners in `frame`."""
    if not np.isfinite(corners).all():
        return
    reach = np.ptp(corners, axis=0) / 3 + 2  # holds the paper too
    box = np.array([corners.min(axis=0) - reach, corners.max(axis=0) + reach])
    (left, top), (right, bottom) = box.clip(0, frame.shape[1::-1]).astype(int).tolist()
    if left == right or top == bottom:
        return
    # Drawn at twice the size and averaged, as a sensor's pixels average the light.
    source = (SQUARE[:, :2] + 0.5) * _SIDE + _MARGIN - 0.5
    target = 2 * (corners - (left, top)) + 0.5
    warp = cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))
    size = (right - left, bottom - top)
    fine = cv2.warpPerspective(picture, warp, (2 * size[0], 2 * size[1]))
    patch = cv2.resize(fine, size, interpolation=cv2.INTER_AREA)
    clear = cv2.cvtColor(255 - patch[..., 3], cv2.COLOR_GRAY2RGB)
    behind = cv2.multiply(frame[top:bottom, left:right], clear, scale=1 / 255)
    frame[top:bottom, left:right] = cv2.add(behind, cv2.cvtColor(patch, cv2.COLOR_RGBA2RGB))


@functools.cache
def _empty_frame() -> Pixels:
    return np.full(FRAME_SHAPE, BACKGROUND, np.uint8)
