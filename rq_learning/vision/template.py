"""Aligning a picture with a frame, from a guess that is nearly right.

The frame is straightened by the guess, the picture's corner points are sought in it by optical
flow, and a homography is fitted to those that agree. Each frame is compared with the picture
itself, so nothing drifts, and points that are covered are outvoted.
"""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.errors import InputError
from rq_learning.vision.pyramid import Pyramid, homography, mapped, outer_corners

_SIDE = 112  # [pixels], the root of the template's area. Lengths below are in its pixels.
_WINDOW = (13, 13)
_MAX_POINTS, _MIN_POINTS, _SPACING = 48, 14, 9
_MIN_GRADIENT = 1.0  # [levels/pixel] in a point's weaker direction
_MIN_CORNERNESS = 0.1  # weaker / stronger eigenvalue; less is an edge, along which a point slides
_NOISE = 2.0  # [levels]
_PASSES, _SETTLED = 4, 1.0
_AGREEMENT = 2.5  # of a point with the affine motion of the others
_POINT_ERROR = 0.4
_DAMPING = np.diag([1e-3] * 6 + [0.05] * 2)  # keeps the tilt where half the picture is hidden
_ALIKE = 0.6  # correlation round a point that is seen
_SEEN_SHARE, _MIN_SEEN = 0.3, 9  # of the points
_SMALLEST = 0.2  # frame pixels to one of the template's
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


class Alignment(NamedTuple):
    """The picture's corners in a frame, and the share of its points that are seen there."""

    corners: Floats
    share: float


class Template:
    """A picture at a fixed size, and the points on it that can be followed."""

    def __init__(self, picture: Pyramid) -> None:
        step = math.sqrt(picture.size.prod()) / _SIDE
        width, height = np.round(picture.size / step).astype(int).tolist()
        self._size, self._corners = (width, height), outer_corners(width, height)
        grey = picture.cut(
            homography(self._corners, outer_corners(*picture.size)), self._size, step
        )
        self._texture = _texture(grey)
        self._points = _corner_points(grey)
        if len(self._points) < _MIN_POINTS:
            raise InputError(
                f"it has too little texture: {len(self._points)} corners that can be followed, "
                f"and {_MIN_POINTS} are needed. Follow a plain object by its colour, or by a marker"
            )
        self._needed = max(_MIN_SEEN, _SEEN_SHARE * len(self._points))
        # Points are fitted in units of half the side, about the middle.
        self._to_unit = homography(
            self._corners, (self._corners - self._corners.mean(0)) * 2 / _SIDE
        )
        self._motions = _motions(mapped(self._to_unit, self._points))

    def aligned(self, frame: Pyramid, corners: Floats) -> Alignment | None:
        """Return where the picture is, or None if it is not near these corners."""
        for index in range(_PASSES):
            if (step := self._step(corners)) is None:
                return None
            to_frame = homography(self._corners, corners)
            texture = _texture(frame.cut(to_frame, self._size, step))
            fit = self._correction(texture, levels=0 if index else 1)
            if fit is None:
                return None
            correction, agree = fit
            corrected = mapped(correction, self._corners)
            corners = mapped(to_frame, corrected)
            if np.abs(corrected - self._corners).mean() < _SETTLED:
                break
        seen = agree & self._alike(texture)
        sound = seen.sum() >= self._needed and self._step(corners)
        return Alignment(corners, seen.mean()) if sound else None

    def _step(self, corners: Floats) -> float | None:
        """Return the scale, if these can be the corners of a flat thing's front."""
        sides = corners[[1, 2, 3, 0]] - corners
        after = sides[[1, 2, 3, 0]]
        areas = sides[:, 0] * after[:, 1] - sides[:, 1] * after[:, 0]
        if not areas.min() > max(areas.max() / 4, (_SMALLEST * _SIDE) ** 2):
            return None
        return math.sqrt(areas.mean()) / _SIDE

    def _correction(self, texture: Pixels, levels: int) -> tuple[Floats, Any] | None:
        """Return the homography from the template to `texture`, and which points bear it out."""
        flow: Any = cv2.calcOpticalFlowPyrLK
        start = self._points.astype(np.float32)
        moved, kept, _ = flow(
            self._texture, texture, start, None, winSize=_WINDOW, maxLevel=levels, criteria=_STOP
        )
        _, agree = cv2.estimateAffine2D(
            start, moved, ransacReprojThreshold=_AGREEMENT, maxIters=150, refineIters=0
        )
        weights = (agree & kept).ravel().astype(np.float64)
        if weights.sum() < self._needed:
            return None
        shifts = (moved - self._points) * 2 / _SIDE
        for _ in range(3):  # least squares, reweighted by Cauchy's function
            weighted = (self._motions * weights[:, None, None]).reshape(-1, 8).T
            change = np.linalg.solve(
                weighted @ self._motions.reshape(-1, 8) + _DAMPING, weighted @ shifts.ravel()
            )
            errors = np.hypot(*(self._motions @ change - shifts).T) * _SIDE / 2
            weights = kept.ravel() * (errors < _AGREEMENT) / (1 + (errors / _POINT_ERROR) ** 2)
        in_units = np.eye(3) + np.append(change, 0).reshape(3, 3)
        return np.linalg.solve(self._to_unit, in_units @ self._to_unit), errors < _AGREEMENT / 2

    def _alike(self, texture: Pixels) -> Any:
        """Whether the window round each point correlates with the template's."""
        columns, rows = self._points.astype(int).T
        ours, theirs = (each.astype(np.float32) - 128 for each in (self._texture, texture))
        both, first, second = (
            cv2.blur(each, _WINDOW)[rows, columns] for each in (ours * theirs, ours**2, theirs**2)
        )
        return both > _ALIKE * np.sqrt(first * second + 1)


def _texture(grey: Pixels) -> Pixels:
    """Return the detail over its local contrast, about 128: the same in any light."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (7, 7), 1.2)
    detail = cv2.subtract(smooth, cv2.blur(smooth, _WINDOW))
    contrast = cv2.sqrt(cv2.blur(detail * detail, _WINDOW) + _NOISE**2)
    relative = cv2.divide(detail, contrast)
    return np.asarray(cv2.addWeighted(relative, 40, relative, 0, 128, dtype=cv2.CV_8U), np.uint8)


def _corner_points(grey: Pixels) -> Floats:
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (7, 7), 1.2)
    # OpenCV's eigenvalues are four times the mean squared gradient.
    eigenvalues = cv2.cornerEigenValsAndVecs(smooth, 9, 3)[..., :2] / 4
    weaker, stronger = eigenvalues.min(axis=2), eigenvalues.max(axis=2)
    usable = (weaker > _MIN_GRADIENT**2) & (weaker > _MIN_CORNERNESS * stronger)
    edge, mask = _WINDOW[0] // 2, np.zeros_like(grey)
    mask[edge:-edge, edge:-edge] = usable[edge:-edge, edge:-edge]
    # Chosen by local contrast, they spread over faint parts too, so that any half will do.
    points = cv2.goodFeaturesToTrack(
        _texture(grey), _MAX_POINTS, 0.02, _SPACING, mask=mask, blockSize=5
    )
    return np.zeros((0, 2)) if points is None else points.reshape(-1, 2).astype(np.float64)


def _motions(points: Floats) -> Floats:
    """Return how each point moves with the eight entries of a homography near the identity."""
    x, y = points.T
    one, zero = np.ones_like(x), np.zeros_like(x)
    across = [x, y, one, zero, zero, zero, -x * x, -x * y]
    down = [zero, zero, zero, x, y, one, -x * y, -y * y]
    return np.array([across, down]).transpose(2, 0, 1).copy()
