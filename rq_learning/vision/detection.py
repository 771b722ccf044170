"""What a detector finds in an RGB frame, to a fraction of a pixel."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import NamedTuple

import cv2
import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.errors import InputError
from rq_learning.vision.settings import DETECTORS, DetectorSettings

MAX_CANDIDATES = 8  # in a frame
_ELONGATED = 0.25  # (a² − b²) / (a² + b²) for axes a and b: about 1.3 to 1
_OUTLINE_COLOUR = (0, 255, 0)


class Detection(NamedTuple):
    """The target in a frame. Points are (column, row), with pixel centres at whole numbers.

    `corners` are 4×2 in the target's own order, for markers, pictures and polygons. `size` is the
    root of the area [pixels]. `angle` turns from the image's right towards its bottom [rad]: that
    of the edge from corner 0 to corner 1, or without corners of the long axis, modulo π.
    """

    centre: Floats
    outline: Floats
    corners: Floats | None = None
    size: float | None = None
    angle: float | None = None

    @classmethod
    def from_corners(cls, corners: Floats) -> "Detection":
        """Describe a flat target by the four corners of its outline."""
        first, second, third, fourth = corners
        (x1, y1), (x2, y2), (x3, y3) = third - first, fourth - second, second - first
        twice_area = x1 * y2 - y1 * x2
        # Under perspective the middle is where the diagonals cross, not the corners' mean.
        share = (x3 * y2 - y3 * x2) / twice_area if twice_area else 0.5
        right, down = second - first + third - fourth
        size, angle = math.sqrt(abs(twice_area) / 2), math.atan2(down, right)
        return cls(first + share * (third - first), corners, corners, size, angle)

    @classmethod
    def from_moments(cls, moments: dict[str, float], outline: Floats) -> "Detection":
        """Describe a patch by OpenCV's moments of it. A round one has no angle."""
        area = moments["m00"]
        across, diagonal = moments["mu20"] - moments["mu02"], 2 * moments["mu11"]
        long = math.hypot(across, diagonal) >= _ELONGATED * (moments["mu20"] + moments["mu02"])
        centre = np.array([moments["m10"], moments["m01"]]) / area
        angle = math.atan2(diagonal, across) / 2 if long else None
        return cls(centre, outline, size=math.sqrt(area), angle=angle)

    def moved(self, shift: Floats) -> "Detection":
        """Return the same target, `shift` [pixels] away."""
        corners = None if self.corners is None else self.corners + shift
        return self._replace(
            centre=self.centre + shift, outline=self.outline + shift, corners=corners
        )

    @property
    def box(self) -> Floats:
        """The least and the greatest (column, row) of the outline."""
        return np.array([self.outline.min(axis=0), self.outline.max(axis=0)])


def distinct(found: Iterable[Detection]) -> list[Detection]:
    """Leave out each detection that lies too far over an earlier one to be another thing."""
    kept: list[Detection] = []
    for each in found:
        apart = 0.7 * (each.size or 0)
        if each.corners is None or all(math.dist(each.centre, k.centre) > apart for k in kept):
            kept.append(each)
    return kept


class Detector(ABC):
    """What each kind of `target` provides. `Follower` chooses among its finds over time."""

    def __init__(self, settings: DetectorSettings) -> None:
        self.settings = settings

    @abstractmethod
    def search(self, rgb: Pixels) -> list[Detection]:
        """Return all in this frame that could be the target, the likeliest first."""

    def near(self, rgb: Pixels, expected: Detection) -> Detection | None:
        """Look only where a target is expected, if that is quicker than `search`."""
        return None

    def advice(self, rgb: Pixels) -> str | None:
        """Name settings that would find something in a frame without the target. May be slow."""
        return None

    def find(self, rgb: Pixels) -> Detection | None:
        """Return the likeliest target, judged by this frame alone."""
        return next(iter(self.search(rgb)), None)


def make_detector(settings: DetectorSettings) -> Detector:
    """Return the detector that `settings.target` asks for."""
    if settings.target not in DETECTORS:
        raise InputError(f"target {settings.target} works only in a running ROS graph")
    kind: type[Detector] = resolve_name(f"{__package__}.{DETECTORS[settings.target]}")
    return kind(settings)


def annotated(rgb: Pixels, detection: Detection | None, missing: str = "no target") -> Pixels:
    """Return a copy with a cross at the image's centre, and the target outlined."""
    picture = rgb.copy()
    height, width = rgb.shape[:2]
    line = max(1, width // 320)
    cv2.drawMarker(
        picture, (width // 2, height // 2), (0, 90, 255), markerSize=width // 10, thickness=line
    )
    if detection is None:
        font, corner = cv2.FONT_HERSHEY_SIMPLEX, (width // 30, height // 8)
        cv2.putText(picture, missing, corner, font, width / 360, (255, 140, 0), line)
    else:
        outline = detection.outline.round().astype(np.int32)
        cv2.polylines(picture, [outline], True, _OUTLINE_COLOUR, line)
        cv2.circle(
            picture, detection.centre.round().astype(int).tolist(), line, _OUTLINE_COLOUR, line
        )
    return picture
