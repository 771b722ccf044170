"""Rough guesses at where a picture is in a frame, for `Template` to refine or refute."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.vision.pyramid import Pyramid, homography, mapped, outer_corners

_THUMBNAIL = 24  # [pixels], the root of its area
_MAX_VIEW = 200  # [pixels of the thumbnail] on each side of the guess
_MIN_CORRELATION = 0.3
_GUESSES = 2

_PICTURE_SIDE = 160  # [pixels] at which its keypoints are found
_FRAME_SIDES = (400, 256, 256)  # [pixels], in turn: the larger finds smaller things, slowly
_DISTINCT = 0.85  # Lowe's ratio of the best match's distance to the second's


class Thumbnail:
    """Finds the picture at a known size and angle. It bears blur, and takes little time."""

    def __init__(self, picture: Pyramid) -> None:
        step = math.sqrt(picture.size.prod()) / _THUMBNAIL
        self._size = np.round(picture.size / step).astype(int)
        self._corners = outer_corners(*self._size)
        to_picture = homography(self._corners, outer_corners(*picture.size))
        self._detail = _detail(picture.cut(to_picture, tuple(self._size.tolist()), step))

    def guesses(self, frame: Pyramid, corners: Floats, reach: float) -> Iterator[Floats]:
        """Yield `corners`, shifted by up to `reach` [pixels] to where the picture fits best."""
        # Perspective holds only at the picture itself, so the frame is straightened without it.
        own = np.column_stack([self._corners, np.ones(4)])
        affine = np.linalg.lstsq(own, corners, rcond=None)[0].T
        step = math.sqrt(abs(np.linalg.det(affine[:, :2]))) + 1e-3
        margin = min(math.ceil(reach / step), _MAX_VIEW)
        affine[:, 2] -= affine[:, :2] @ (margin, margin)
        size = tuple((self._size + 2 * margin).tolist())
        view = _detail(frame.cut(np.vstack([affine, (0, 0, 1)]), size, step))
        scores: Any = cv2.matchTemplate(view, self._detail, cv2.TM_CCOEFF_NORMED)
        for _ in range(_GUESSES):
            _, best, _, place = cv2.minMaxLoc(scores)
            if best < _MIN_CORRELATION:
                return
            yield corners + affine[:, :2] @ (np.array(place) - margin)
            cv2.circle(scores, place, _THUMBNAIL // 3, (0,), cv2.FILLED)


class Keypoints:
    """Finds the picture at any size and angle, by SIFT."""

    def __init__(self, picture: Pyramid) -> None:
        self._sift = cv2.SIFT_create(contrastThreshold=0.02)  # type: ignore[attr-defined]
        self._sides = itertools.cycle(_FRAME_SIDES)
        self._corners = outer_corners(*picture.size)
        step = math.sqrt(picture.size.prod()) / _PICTURE_SIDE
        self._poses, self._descriptors = self._described(picture, step)

    def guesses(self, frame: Pyramid) -> Iterator[Floats]:
        """Yield the picture's corners in the frame, the best supported first."""
        poses, descriptors = self._described(frame, max(frame.size.max() / next(self._sides), 1))
        if min(len(poses), len(self._poses)) < 2:
            return
        pairs = cv2.BFMatcher().knnMatch(descriptors, self._descriptors, k=2)
        best = [first for first, second in pairs if first.distance < _DISTINCT * second.distance]
        best = sorted(best, key=lambda match: match.distance)[:200]
        ours, our_axes = self._poses[[match.trainIdx for match in best]].T
        theirs, their_axes = poses[[match.queryIdx for match in best]].T
        # Each match alone gives a similarity, z ↦ turn · z + shift. The others vote on it.
        turns = their_axes / our_axes
        misses = np.abs(turns[:, None] * (ours - ours[:, None]) - (theirs - theirs[:, None]))
        spans = np.abs(theirs - theirs[:, None])
        votes = (misses <= 0.3 * spans) & (np.abs(np.log(turns / turns[:, None])) < 0.45)
        for _ in range(_GUESSES + 1):
            if not votes.any():
                return
            voters = votes[np.argmax(votes.sum(axis=1))].copy()
            if voters.sum() < 2:
                return
            yield mapped(_fitted(ours[voters], theirs[voters]), self._corners)
            votes[voters] = votes[:, voters] = False

    def _described(self, image: Pyramid, step: float) -> tuple[Any, Any]:
        """Return each keypoint's place and axis as complex numbers [pixels], and its descriptor."""
        points, descriptors = self._sift.detectAndCompute(image.shrunk(step), None)
        poses = [(complex(*each.pt), each.size * 1j ** (each.angle / 90)) for each in points]
        return step * np.array(poses).reshape(-1, 2), descriptors


def _fitted(source: Any, destination: Any) -> Floats:
    """Return the affine map between complex points, or the similarity if they are few."""
    points = [np.column_stack([z.real, z.imag]).astype(np.float32) for z in (source, destination)]
    fit = cv2.estimateAffine2D if len(source) >= 8 else cv2.estimateAffinePartial2D
    affine = fit(points[0], points[1], ransacReprojThreshold=5)[0]
    return np.diag([0.0, 0, 1]) if affine is None else np.vstack([affine, (0, 0, 1)])


def _detail(grey: Pixels) -> Any:
    """Return the shading's sign more than its strength, so that no bright edge rules the match."""
    levels = grey.astype(np.float32)
    detail = cv2.GaussianBlur(levels, (3, 3), 0.8) - cv2.blur(levels, (7, 7))
    return detail / (np.abs(detail) + 6)
