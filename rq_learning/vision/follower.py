"""A detector and a lock together: frames in, one target out."""

import math

import numpy as np

from rq_learning.arrays import Pixels
from rq_learning.vision.detection import Detection, Detector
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
        found: list[Detection] = []
        for track in self._lock.tracks[: 1 + _NEAR_RIVALS]:
            _add_new(found, self._detector.near(rgb, track.expected(time)))
        due = time - self._surveyed >= _SURVEY_PERIOD
        if due or not (found and self._lock.finds_target(found, shape, time)):
            self._surveyed = time
            searched = self._detector.search(rgb)
            found += [each for each in searched if not any(map(each.coincides, found))]
        return self._lock.choose(found, shape, time)


def _add_new(found: list[Detection], another: Detection | None) -> None:
    if another is not None and not any(map(another.coincides, found)):
        found.append(another)
