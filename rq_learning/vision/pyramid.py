"""Cutting a slanted piece out of a frame, at any scale, without aliasing."""

import math
from typing import Any

import cv2
import numpy as np

from rq_learning.arrays import Floats, Pixels


class Pyramid:
    """A frame in grey, halved as often as is asked for."""

    def __init__(self, rgb: Pixels) -> None:
        self._levels: list[Any] = [cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)]
        self.size = np.array(rgb.shape[1::-1])

    def cut(self, to_frame: Floats, size: tuple[int, int], step: float) -> Pixels:
        """Return the (width, height) patch that a homography lays `step` frame pixels apart."""
        level = min(max(math.floor(math.log2(step) + 0.25), 0), 6)
        while len(self._levels) <= level:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        warp = np.diag([1, 1, 2.0**level]) @ to_frame
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch: Any = cv2.warpPerspective(
            self._levels[level], warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return np.asarray(patch, np.uint8)

    def shrunk(self, step: float) -> Pixels:
        """Return the whole frame, in which pixel (x, y) is the frame's (step·x, step·y)."""
        width, height = np.maximum(self.size // step, 1).astype(int).tolist()
        return self.cut(np.diag([step, step, 1]), (width, height), step)


def outer_corners(width: int, height: int) -> Floats:
    """Return an image's corners, clockwise from its top left."""
    return np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5


def homography(source: Floats, destination: Floats) -> Floats:
    """Return the homography that takes four points to four others."""
    found = cv2.getPerspectiveTransform(source.astype(np.float32), destination.astype(np.float32))
    return np.asarray(found, np.float64)


def mapped(warp: Floats, points: Floats) -> Floats:
    """Return points under a homography."""
    moved = points @ warp[:, :2].T + warp[:, 2]
    return moved[:, :2] / moved[:, 2:]
