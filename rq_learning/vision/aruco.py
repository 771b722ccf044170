"""An ArUco or AprilTag marker as the target."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.errors import InputError
from rq_learning.settings import require_known
from rq_learning.vision.detection import MAX_CANDIDATES, Detection, Detector, distinct
from rq_learning.vision.edges import refined_corners
from rq_learning.vision.settings import DetectorSettings

_SEARCH_SIDE = 1280  # [pixels]; a larger frame is searched at this size
_NEAR_CELL = 7.0  # [pixels] to which a large marker's cells are shrunk near the last sighting
_NEAR_MARGIN = 0.6  # of the marker's size, on each side
_WINDOWS = (11, 23)  # [pixels] of the threshold; OpenCV 4.5 drops a square that only one finds
_CELL = 6  # [pixels] at which the cells are read
_CLEAR = 0.12  # of the way from black to white, by which each cell must be off the middle


class ArucoDetector(Detector):
    """Finds one marker, or its mirror image. The corners start at its own top left."""

    def __init__(self, settings: DetectorSettings) -> None:
        super().__init__(settings)
        if not hasattr(cv2, "aruco"):
            raise InputError("target aruco needs OpenCV 4.7 or newer, or its contrib modules")
        self._white = marker_cells(settings.aruco_dictionary, settings.aruco_id) > 0
        self._cells = len(self._white)
        dictionary = _dictionary(settings.aruco_dictionary)
        self._squares = _square_finder(dictionary)
        # Each way to see the marker: where its own corners then are, and its cells.
        order = np.array([[0, 1], [3, 2]])
        self._views = [
            (np.argsort(np.rot90(corners, turns).ravel()[[0, 1, 3, 2]]), np.rot90(cells, turns))
            for corners, cells in ((order, self._white), (order.T, self._white.T))
            for turns in range(4)
        ]

    def search(self, rgb: Pixels) -> list[Detection]:
        return self._markers(rgb, min(1, _SEARCH_SIDE / max(rgb.shape)))

    def near(self, rgb: Pixels, expected: Detection) -> Detection | None:
        size = expected.size or 1.0
        box = expected.box + (_NEAR_MARGIN * size + 8) * np.array([[-1], [1]])
        (left, top), (right, bottom) = box.clip(0, rgb.shape[1::-1]).astype(int)
        if min(right - left, bottom - top) < size / 2 + self._cells:
            return None
        scale = min(1, _NEAR_CELL * self._cells / size)
        found = self._markers(rgb[top:bottom, left:right], scale)
        return found[0].moved(np.array([left, top])) if found else None

    def advice(self, rgb: Pixels) -> str | None:
        for name in (self.settings.aruco_dictionary, *_dictionaries()):
            ids = _square_finder(_dictionary(name))(rgb)[1]
            for each in () if ids is None else ids.ravel().tolist():
                other = replace(self.settings, aruco_dictionary=name, aruco_id=each)
                if ArucoDetector(other).search(rgb):
                    return f"aruco_dictionary: {name} and aruco_id: {each} would find a marker"
        return None

    def _markers(self, rgb: Pixels, scale: float) -> list[Detection]:
        grey: Any = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        small = grey if scale == 1 else cv2.resize(grey, None, fx=scale, fy=scale)
        named, _, unnamed = self._squares(small)
        found: list[Detection] = []
        for square in (*named, *unnamed):
            rough = (square.reshape(4, 2).astype(np.float64) + 0.5) / scale - 0.5
            if self._order(grey, rough, mistakes=self._cells) is None:
                continue
            corners = refined_corners(grey, rough, self._cells)
            if corners is not None and (order := self._order(grey, corners)) is not None:
                found.append(Detection.from_corners(corners[order]))
        return distinct(sorted(found, key=lambda each: -(each.size or 0)))[:MAX_CANDIDATES]

    def _order(self, grey: Pixels, corners: Floats, mistakes: int = 0) -> Any:
        """Return which corners are the marker's first to fourth, or None if it is not ours.

        OpenCV's own reading takes no mirror image, and takes clutter for a 16-bit marker.
        """
        side = _CELL * self._cells
        upright = np.array([[0, 0], [side, 0], [side, side], [0, side]], np.float32) - 0.5
        warp = cv2.getPerspectiveTransform(corners.astype(np.float32), upright)
        pixels = cv2.warpPerspective(grey, warp, (side, side))
        levels = pixels.reshape(self._cells, _CELL, self._cells, _CELL)[:, 2:4, :, 2:4].mean((1, 3))
        ranked, whites = np.sort(levels, axis=None), int(self._white.sum())
        black, white = ranked[(levels.size - whites) // 2], ranked[-whites // 2]
        shade = (levels - black) / max(white - black, 8) - 0.5
        wrong = [(np.where(cells, shade, -shade) < _CLEAR).sum() for _, cells in self._views]
        best = int(np.argmin(wrong))
        # Codes of 36 bits or more lie far enough apart to lose one to glare.
        return self._views[best][0] if wrong[best] <= mistakes + (self._cells >= 8) else None


def marker_cells(dictionary_name: str, marker_id: int) -> Pixels:
    """Return a marker with its black border, at one pixel a cell."""
    dictionary = _dictionary(dictionary_name)
    if marker_id >= len(dictionary.bytesList):
        raise InputError(f"{dictionary_name} has no marker with aruco_id {marker_id}")
    aruco: Any = cv2.aruco
    draw = aruco.generateImageMarker if hasattr(aruco, "ArucoDetector") else aruco.drawMarker
    return np.asarray(draw(dictionary, marker_id, dictionary.markerSize + 2), np.uint8)


def _dictionaries() -> dict[str, str]:
    """Return OpenCV's name of each dictionary, by that name in capitals."""
    return {each.upper(): each for each in dir(cv2.aruco) if each.startswith("DICT_")}


def _dictionary(name: str) -> Any:
    known = _dictionaries()
    name = "DICT_" + name.upper().removeprefix("DICT_")
    require_known(name, known, "aruco_dictionary")
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, known[name]))


def _square_finder(dictionary: Any) -> Callable[[Any], Any]:
    """Return OpenCV's detector: it gives the markers, their ids, and the other dark squares."""
    aruco: Any = cv2.aruco
    modern = hasattr(aruco, "ArucoDetector")  # from 4.7 on; Ubuntu 22.04 and 24.04 are older
    options = aruco.DetectorParameters() if modern else aruco.DetectorParameters_create()
    options.adaptiveThreshWinSizeMin, options.adaptiveThreshWinSizeMax = _WINDOWS
    options.adaptiveThreshWinSizeStep = _WINDOWS[1] - _WINDOWS[0]
    options.minMarkerPerimeterRate = 0.05
    # It keeps the larger of two close outlines, which can be the paper's and not the marker's.
    options.minMarkerDistanceRate = 0.02
    if modern:
        finder: Callable[[Any], Any] = aruco.ArucoDetector(dictionary, options).detectMarkers
        return finder
    return functools.partial(aruco.detectMarkers, dictionary=dictionary, parameters=options)
