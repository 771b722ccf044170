"""What a detector finds in an RGB frame, to a fraction of a pixel."""

from pkgutil import resolve_name
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.vision.settings import DETECTORS, DetectorSettings

_OUTLINE_COLOUR = (0, 255, 0)


class Detection(NamedTuple):
    """The target's centre and outline, as (column, row) with pixel centres at whole numbers."""

    centre: Floats
    outline: Floats


class Detector(Protocol):
    """What each kind of `target` provides."""

    def __init__(self, settings: DetectorSettings) -> None: ...

    def find(self, rgb: Pixels) -> Detection | None:
        """Return the target in this frame, or None if it is not to be seen."""


def make_detector(settings: DetectorSettings) -> Detector:
    """Return the detector that `settings.target` asks for."""
    kind: type[Detector] = resolve_name(f"{__package__}.{DETECTORS[settings.target]}")
    return kind(settings)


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
