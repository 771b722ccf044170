"""Synthetic films of a flat target before a background, with exact truth."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.vision.pyramid import homography, mapped, outer_corners

RATE = 30  # [Hz]
CONDITIONS = ("plain", "blur", "noise", "light", "half hidden", "tilt", "size")
_TARGET = 0.22  # of the frame's width
_TILT = math.radians(30)


class Shot(NamedTuple):
    """A frame, and where the target's corners are in it, if it is there."""

    rgb: Pixels
    corners: Floats | None


def clutter(rng: np.random.Generator, size: tuple[int, int] = (640, 480)) -> Pixels:
    """Return overlapping shapes of all sizes, in colours that are not red."""
    picture = np.full((size[1], size[0], 3), 128, np.uint8)
    for radius in np.geomspace(size[0] / 4, size[0] / 80, 400):
        colour = rng.uniform(20, 235, 3)
        colour[1] = max(colour[1], 0.7 * colour[0])
        points = rng.uniform(0, size) + rng.normal(0, radius / 2, (rng.integers(3, 6), 2))
        cv2.fillPoly(picture, [points.astype(np.int32)], colour.tolist(), cv2.LINE_AA)
    return picture


class Film:
    """The view swings and turns as an arm's does, and the target moves within it.

    `target` is RGBA. It starts upright, at its usual size and in the middle.
    """

    def __init__(self, target: Pixels, background: Pixels, width: int, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._size = np.array([width, 480 if width == 640 else width * 9 // 16])
        wider = tuple((self._size * 5 // 4).tolist())
        self._background = cv2.resize(background, wider, interpolation=cv2.INTER_AREA)
        self._target = target
        self._rates = self._rng.uniform(0.3, 0.6, 6) * self._rng.choice([-1, 1], 6)  # [Hz]
        self._grain = self._rng.standard_normal((self._size[1] + 64, width + 64, 3), np.float32)

    def shots(self, condition: str, count: int) -> Iterator[Shot]:
        """Yield a film under one of `CONDITIONS`."""
        for index in range(count):
            yield self.shot(index / RATE, condition)

    def shot(self, time: float, condition: str, present: bool = True) -> Shot:
        """Return the frame at `time` [s]."""
        waves = np.sin(math.tau * self._rates * time)
        left, top = (self._size * (1 + waves[:2]) / 8).astype(int)
        rgb: Any = self._background[top : top + self._size[1], left : left + self._size[0]].copy()
        corners = self._corners(waves, condition)
        if present:
            self._paste(rgb, corners)
        if condition == "half hidden" and time > 0:  # a card slides over the left half
            cover = np.array([[-1, -1], [0, -1], [0, 2], [-1, 2]])
            edge = cover * (0.3, 0.6) + np.array([[0], [1], [1], [0]]) * (min(time, 0.5), 0)
            unit = homography(outer_corners(1, 1) + 0.5, corners)
            cv2.fillPoly(rgb, [mapped(unit, edge).round().astype(np.int32)], (190, 150, 125))
        if condition == "blur":  # defocus, and a streak 11 pixels long that turns
            streak = np.zeros((11, 11), np.float32)
            end = np.round(5 * np.array([math.cos(time), math.sin(time)])).astype(int)
            cv2.line(streak, (5 - end).tolist(), (5 + end).tolist(), (1,))
            streak += streak[::-1, ::-1].copy()
            rgb = cv2.GaussianBlur(cv2.filter2D(rgb, -1, streak / streak.sum()), (0, 0), 1)
        if condition == "light":  # 0.35 to 1.3 times, and uneven
            slope = 1 + 0.3 * waves[4] * np.linspace(-1, 1, self._size[0], dtype=np.float32)
            rgb = rgb * (
                np.float32(1 + waves[5] * (0.3 if waves[5] > 0 else 0.65)) * slope[:, None]
            )
        left, top = self._rng.integers(64, size=2)
        grain = self._grain[top : top + self._size[1], left : left + self._size[0]]
        noisy = cv2.addWeighted(
            rgb, 1, grain, 12 if condition == "noise" else 2, 0, dtype=cv2.CV_8U
        )
        return Shot(np.asarray(noisy), corners if present else None)

    def _corners(self, waves: Floats, condition: str) -> Floats:
        side = _TARGET * self._size[0] * (2 ** waves[3] if condition == "size" else 1)
        flat = (outer_corners(1, 1) * side).dot([[1, 0, 0], [0, 1, 0]])
        axis = np.array([math.cos(3 * waves[4]), math.sin(3 * waves[4]), 0])
        tilt = cv2.Rodrigues(axis * _TILT * waves[3] * (condition == "tilt"))[0]
        turn = cv2.Rodrigues(np.array([0, 0, 0.5 * waves[2]]))[0]
        points = flat @ (turn @ tilt).T
        seen = points[:, :2] / (1 + points[:, 2:] / self._size[0])  # a lens of 53°
        return np.asarray(seen + self._size * (0.5 - 0.2 * waves[:2] + 0.03 * waves[4:]))

    def _paste(self, rgb: Pixels, corners: Floats) -> None:
        low = np.floor(corners.min(axis=0) - 1).clip(0, self._size - 1).astype(int)
        high = np.ceil(corners.max(axis=0) + 2).clip(low + 1, self._size).astype(int)
        own = outer_corners(*self._target.shape[1::-1])
        # Drawn at twice the size and averaged, as a sensor's pixels would.
        warp = homography(own, 2 * (corners - low) + 0.5)
        target = cv2.cvtColor(self._target, cv2.COLOR_RGBA2mRGBA)
        large = cv2.warpPerspective(target, warp, tuple((2 * (high - low)).tolist()))
        layer = cv2.resize(large, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        behind = rgb[low[1] : high[1], low[0] : high[0]]
        behind[:] = (behind * (1 - layer[..., 3:] / np.float32(255)) + layer[..., :3]).clip(0, 255)
