"""The finds of the user's own detector, which come late and less often than frames.

Optical flow carries each from the frame that it was made in to the present one, and on until the
next. Otherwise the target would seem to stand and jump while the arm moves.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.errors import InputError
from rq_learning.vision.detection import MAX_CANDIDATES, Detection
from rq_learning.vision.lock import Lock
from rq_learning.vision.pyramid import Pyramid
from rq_learning.vision.settings import DetectorSettings

MAX_POINTS = 1000  # of a polygon
_LIFETIME = 0.45  # [s] of a report: at 5 Hz, one may be missed
_HISTORY = 32  # frames
_FLOW_SIDE = 240  # [pixels]
_GRID = np.mgrid[-1:2, -1:2].reshape(2, -1).T / 4  # where the flow is taken, in target sizes
_ROUND_TRIP = 1.0  # [pixels] by which a point may miss its start when followed there and back


class _Seen(NamedTuple):
    stamp: object
    grey: Pixels


class ReportedTarget:
    """Takes reports and frames, and gives the target in each frame as `Follower` does."""

    def __init__(self, settings: DetectorSettings) -> None:
        self._lock = Lock(settings)
        self._frames: deque[_Seen] = deque(maxlen=_HISTORY)
        self._report: tuple[Sequence[Detection], object] | None = None
        self._target: Detection | None = None
        self._reported = -math.inf
        self._step = 1.0

    def report(self, found: Sequence[Detection], stamp: object) -> None:
        """Take all that the detector found in the frame of that `stamp`, the likeliest first."""
        self._report = (found[:MAX_CANDIDATES], stamp)

    def follow(self, rgb: Pixels, time: float, stamp: object = None) -> Detection | None:
        """Return the target in the frame of that `time` [s], or None if it is unseen."""
        frame = Pyramid(rgb)
        self._step = max(frame.size.max() / _FLOW_SIDE, 1)
        grey = frame.shrunk(self._step)
        if self._frames and self._frames[-1].grey.shape != grey.shape:
            self._frames.clear()
        self._frames.append(_Seen(stamp, grey))
        if self._target is not None and (shift := self._flow(self._target, -1)) is not None:
            self._target = self._target.moved(shift)
            self._lock.carry(self._target, time)
        if self._report is not None:
            (found, made_in), self._report = self._report, None
            inside = [each for each in found if _within(each.centre, frame.size)]
            present = [self._brought_up(each, made_in) for each in inside]
            chosen = self._lock.choose(present, frame.size.astype(np.float64), time)
            if chosen is not None or not present:
                self._target, self._reported = chosen, time
        if self._target is not None and (
            time - self._reported > _LIFETIME or not _within(self._target.centre, frame.size)
        ):
            self._target = None
        if self._target is None and time - self._lock.time > _LIFETIME:
            self._lock.choose([], frame.size.astype(np.float64), time)  # silence is a miss too
        return self._target

    def _brought_up(self, found: Detection, stamp: object) -> Detection:
        """Move a find to the newest frame. One with an unknown stamp is taken to be there."""
        stamps = [each.stamp for each in reversed(self._frames)]
        for index in range(-stamps.index(stamp) if stamp in stamps else 0, 0):
            if (shift := self._flow(found, index)) is not None:
                found = found.moved(shift)
        return found

    def _flow(self, found: Detection, index: int) -> Floats | None:
        """Return how the target moved into the frame at that index, if the image tells."""
        if len(self._frames) <= -index:
            return None
        before, after = self._frames[index - 1].grey, self._frames[index].grey
        start = ((found.centre + _GRID * (found.size or 0)) / self._step).astype(np.float32)
        flow: Any = cv2.calcOpticalFlowPyrLK
        moved, there, _ = flow(before, after, start, None)
        back, home, _ = flow(after, before, moved, None)
        sound = (there & home).ravel().astype(bool) & (np.hypot(*(back - start).T) < _ROUND_TRIP)
        return self._step * np.median((moved - start)[sound], axis=0) if sound.any() else None


def described(points: Floats) -> Detection:
    """Return the detection that one point or a polygon stands for. Four points are corners."""
    if len(points) > MAX_POINTS:
        raise InputError(f"a polygon may have {MAX_POINTS} points at most")
    if not np.abs(points).max() < 1e6:
        raise InputError("its points must be pixels of the camera's image")
    moments = cv2.moments(points.astype(np.float32).reshape(-1, 1, 2))
    if moments["m00"] < 1:
        return Detection(points.mean(axis=0), points)
    if len(points) == 4 and cv2.isContourConvex(points.astype(np.float32)):
        return Detection.from_corners(points)
    return Detection.from_moments(moments, points)


def _within(point: Floats, size: Any) -> bool:
    return bool(np.all((point >= -0.5) & (point <= size)))
