"""A patch of colour as the target."""

import math

import cv2
import numpy as np

from rq_learning.arrays import Pixels
from rq_learning.vision.detection import MAX_CANDIDATES, Detection, Detector
from rq_learning.vision.settings import DetectorSettings

_TOLERANCE, _SATURATION = 16.0, 0.45  # [°], and a share
_MAX_PATCHES = 24  # the largest that are examined

# Skin, wood and cardboard are dull oranges, and shade or a warm lamp makes them redder.
_REDS = 10.0  # [°] either side of 0
_RED_LAST_HUE, _RED_SATURATION = 8.0, 0.55
_RED_GREEN_SHARE = 0.36  # green / red of a red patch, at most; skin has 0.45 to 0.8
_RED_CONTRAST = 0.25  # by how much green / red is greater round it
_DARK = 12.0  # [levels] added to both, so that noise in the dark has no colour


class ColourDetector(Detector):
    """Finds patches of a hue, the largest first."""

    def __init__(self, settings: DetectorSettings) -> None:
        super().__init__(settings)
        hues = 2.0 * np.arange(256)  # OpenCV's steps; red lies on both sides of the wrap
        tolerance, saturation = settings.hue_tolerance, settings.min_saturation
        red = abs(math.remainder(settings.hue, 360)) <= _REDS and (tolerance or 0) <= _TOLERANCE
        wanted = np.abs((hues - settings.hue + 180) % 360 - 180) <= (tolerance or _TOLERANCE)
        if red and tolerance is None:
            wanted &= (hues <= _RED_LAST_HUE) | (hues > 180)
        self._only_vivid_red = red and saturation is None
        if saturation is None:
            saturation = _RED_SATURATION if red else _SATURATION
        self._is_hue = np.where(wanted, 255, 0).astype(np.uint8)
        self._palest = (0, 255 * saturation, 255 * settings.min_brightness)

    def search(self, rgb: Pixels) -> list[Detection]:
        hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
        mask = cv2.inRange(hsv, self._palest, (255, 255, 255))
        mask = cv2.bitwise_and(mask, cv2.LUT(cv2.extractChannel(hsv, 0), self._is_hue))
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        largest = sorted(outlines, key=cv2.contourArea, reverse=True)[:_MAX_PATCHES]
        patches = (self._patch(rgb, outline.reshape(-1, 2)) for outline in largest)
        return [each for each in patches if each is not None][:MAX_CANDIDATES]

    def _patch(self, rgb: Pixels, outline: np.ndarray) -> Detection | None:
        least_area = max(4, self.settings.min_area * rgb.shape[0] * rgb.shape[1])
        left, top, width, height = cv2.boundingRect(outline)
        if width * height < least_area:
            return None
        rim = 2 + min(width, height, 48) // 8
        right, bottom = left + width + 2 * rim, top + height + 2 * rim
        left, top = max(left - 2 * rim, 0), max(top - 2 * rim, 0)
        around = rgb[top:bottom, left:right]
        # Filled in, so that a highlight on the ball does not pull the centroid aside.
        patch = np.zeros(around.shape[:2], np.uint8)
        cv2.drawContours(patch, [outline], 0, (1,), cv2.FILLED, offset=(-left, -top))
        moments = cv2.moments(patch)
        area = moments["m00"]
        if area < least_area or (self._only_vivid_red and not _is_vivid_red(around, patch, rim)):
            return None
        corner = np.array([left, top], np.float64)
        return Detection.from_moments(moments, outline - corner).moved(corner)


def _is_vivid_red(rgb: Pixels, patch: Pixels, rim: int) -> bool:
    """Tell a red thing, which has an edge, from the reddest part of a brown one, which fades."""
    square = np.ones((2 * rim + 1, 2 * rim + 1), np.uint8)
    with_edge = cv2.dilate(patch, square)
    ring = cv2.subtract(cv2.dilate(with_edge, square), with_edge)
    # Highlights are white, so they are left out.
    coloured = cv2.bitwise_and(patch, (rgb[..., 1] < rgb[..., 0] // 2).view(np.uint8))
    red, green = cv2.mean(rgb, coloured)[:2]
    red_around, green_around = cv2.mean(rgb, ring)[:2]
    share = (green + _DARK / 4) / (red + _DARK / 4)
    share_around = (green_around + _DARK) / (red_around + _DARK)
    return share <= _RED_GREEN_SHARE and share_around - share >= _RED_CONTRAST
