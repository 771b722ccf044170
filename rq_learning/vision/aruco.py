"""An ArUco marker as the target."""

import cv2
import numpy as np

from rq_learning.arrays import Pixels
from rq_learning.errors import InputError
from rq_learning.settings import require_known
from rq_learning.vision.detection import Detection
from rq_learning.vision.settings import DetectorSettings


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
                return Detection.from_corners(outline.reshape(4, 2).astype(np.float64))
        return None
