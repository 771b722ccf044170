"""A patch of colour as the target."""

import math

import cv2
import numpy as np

from rq_learning.arrays import Pixels
from rq_learning.vision.detection import Detection
from rq_learning.vision.settings import DetectorSettings

_ELONGATED = 0.25  # (a² − b²) / (a² + b²) for axes a and b: about 1.3 to 1


class ColourDetector:
    """Finds the largest patch of a hue."""

    def __init__(self, settings: DetectorSettings) -> None:
        self._min_area = settings.min_area
        # OpenCV stores hue in steps of 2°, and red lies on both sides of the wrap.
        distance = np.abs((2 * np.arange(256) - settings.hue + 180) % 360 - 180)
        self._is_hue = np.where(distance <= settings.hue_tolerance, 255, 0).astype(np.uint8)
        self._palest = (0, 255 * settings.min_saturation, 255 * settings.min_brightness)

    def find(self, rgb: Pixels) -> Detection | None:
        hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
        mask = cv2.inRange(hsv, self._palest, (255, 255, 255))
        mask = cv2.bitwise_and(mask, cv2.LUT(cv2.extractChannel(hsv, 0), self._is_hue))
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not outlines:
            return None
        outline = max(outlines, key=cv2.contourArea)
        # Filled in, so that a highlight on the ball does not pull the centroid aside.
        left, top, width, height = cv2.boundingRect(outline)
        patch = np.zeros((height, width), np.uint8)
        cv2.drawContours(patch, [outline], 0, (1,), cv2.FILLED, offset=(-left, -top))
        moments = cv2.moments(patch)
        area = moments["m00"]
        if area < max(4, self._min_area * mask.size):
            return None
        centre = np.array([left + moments["m10"] / area, top + moments["m01"] / area])
        points = outline.reshape(-1, 2).astype(np.float64)
        return Detection(centre, points, size=math.sqrt(area), angle=_long_axis(moments))


def _long_axis(moments: dict[str, float]) -> float | None:
    """Return the angle of a patch's long axis, or None if it is too round to have one."""
    across, diagonal = moments["mu20"] - moments["mu02"], 2 * moments["mu11"]
    if math.hypot(across, diagonal) < _ELONGATED * (moments["mu20"] + moments["mu02"]):
        return None
    return math.atan2(diagonal, across) / 2
