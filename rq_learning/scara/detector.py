"""Finding the target in an RGB frame, to a fraction of a pixel."""

from typing import NamedTuple

import cv2
import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.errors import InputError
from rq_learning.scara.looks import DetectorSettings
from rq_learning.settings import require_known

_OUTLINE_COLOUR = (0, 255, 0)


class Detection(NamedTuple):
    """The target's centre and outline, as (column, row) with pixel centres at whole numbers."""

    centre: Floats
    outline: Floats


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
        return Detection(centre, outline.reshape(-1, 2).astype(np.float64))


class ArucoDetector:
    """Finds one ArUco marker."""

    def __init__(self, settings: DetectorSettings) -> None:
        if not hasattr(cv2, "aruco"):
            raise InputError("target aruco needs OpenCV 4.7 or newer, or its contrib modules")
        name = "DICT_" + settings.aruco_dictionary.upper().removeprefix("DICT_")
        known = [each for each in dir(cv2.aruco) if each.startswith("DICT_")]
        require_known(name, known, "aruco_dictionary")
        self._dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, name))
        self._id = settings.aruco_id
        if self._id >= len(self._dictionary.bytesList):
            raise InputError(f"{name} has no marker with aruco_id {self._id}")

    def find(self, rgb: Pixels) -> Detection | None:
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        if hasattr(cv2.aruco, "ArucoDetector"):
            outlines, ids, _ = cv2.aruco.ArucoDetector(self._dictionary).detectMarkers(grey)
        else:  # OpenCV before 4.7, as in Ubuntu 22.04 and 24.04
            outlines, ids, _ = cv2.aruco.detectMarkers(grey, self._dictionary)  # type: ignore[attr-defined]
        for outline, found in zip(outlines, () if ids is None else np.ravel(ids), strict=True):
            if found == self._id:
                corners = outline.reshape(4, 2).astype(np.float64)
                return Detection(corners.mean(axis=0), corners)
        return None


def make_detector(settings: DetectorSettings) -> ColourDetector | ArucoDetector:
    """Return the detector that `settings.target` asks for."""
    return ArucoDetector(settings) if settings.target == "aruco" else ColourDetector(settings)


def offset_from_centre(detection: Detection, rgb: Pixels, half_view: float) -> Floats:
    """Return ΔP (right, down), scaled so that the image's longer side spans ±`half_view`."""
    size = np.array(rgb.shape[1::-1])
    return (detection.centre - (size - 1) / 2) * (2 * half_view / size.max())


def annotated(rgb: Pixels, detection: Detection | None) -> Pixels:
    """Return a copy with a cross at the image's centre, and the target outlined."""
    picture = rgb.copy()
    height, width = rgb.shape[:2]
    line = max(1, width // 320)
    cv2.drawMarker(
        picture, (width // 2, height // 2), (0, 90, 255), markerSize=width // 10, thickness=line
    )
    if detection is None:
        font, corner = cv2.FONT_HERSHEY_SIMPLEX, (width // 30, height // 8)
        cv2.putText(picture, "no target", corner, font, width / 360, (255, 140, 0), line)
    else:
        outline = detection.outline.round().astype(np.int32)
        cv2.polylines(picture, [outline], True, _OUTLINE_COLOUR, line)
    return picture
