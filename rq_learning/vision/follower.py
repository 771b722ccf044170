"""A detector and a lock together: frames in, one target out."""

import math

import numpy as np

from rq_learning.arrays import Pixels
from rq_learning.vision.detection import Detection, Detector, distinct
from rq_learning.vision.lock import Lock

_SURVEY_PERIOD = 1.0  # [s] between searches of the whole frame for rivals
_NEAR_RIVALS = 2  # that are looked for in each frame


class Follower:
    """Looks where things should be, and searches the whole frame if the target is not there."""

    def __init__(self, detector: Detector, trust_first: bool = False) -> None:
        self._detector = detector
        self._lock = Lock(detector.settings, trust_first)
        self._surveyed = -math.inf

    def follow(self, rgb: Pixels, time: float) -> Detection | None:
        """Return the target in the frame of that `time` [s], or None if it is unseen."""
        shape = np.array(rgb.shape[1::-1], np.float64)
        expected = [track.expected(time) for track in self._lock.tracks[: 1 + _NEAR_RIVALS]]
        found = distinct(filter(None, (self._detector.near(rgb, each) for each in expected)))
        due = time - self._surveyed >= _SURVEY_PERIOD
        if due or not (found and self._lock.finds_target(found, shape, time)):
            self._surveyed = time
            found = distinct(self._detector.search(rgb) + found)
        return self._lock.choose(found, shape, time)
