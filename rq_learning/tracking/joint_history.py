"""Where the joints were at a frame's time, from readings at a pace of their own."""

import bisect
import math
from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.tracking.sensor_clock import LONGEST_HOLD_UP, SensorClock

_SLOPE_TIME = 0.025  # [s] at least between the two readings that give a joint's speed


class JointHistory:
    """Each joint has its own clock, since several drivers may share a topic."""

    def __init__(self) -> None:
        self._clocks: dict[str, SensorClock] = defaultdict(SensorClock)
        self._readings: dict[str, deque[tuple[float, float]]] = defaultdict(deque)

    def add(self, name: str, position: float, stamp: float, arrival: float) -> None:
        time, readings = self._clocks[name].time(stamp, arrival), self._readings[name]
        readings.append((time, position))
        while len(readings) > 2 and time - readings[1][0] > LONGEST_HOLD_UP:
            readings.popleft()

    def positions(self, names: Sequence[str], time: float) -> Floats:
        """Return the positions at `time` [s]: between readings, or carried on past the last."""
        return np.array([self._position(self._readings[name], time) for name in names])

    @staticmethod
    def _position(readings: deque[tuple[float, float]], time: float) -> float:
        after = bisect.bisect(readings, (time, math.inf))
        end, last = readings[min(after, len(readings) - 1)]
        if after == len(readings):
            after = bisect.bisect(readings, (end - _SLOPE_TIME, math.inf))
        start, first = readings[max(after - 1, 0)]
        if start >= end or (time > end and end - start < _SLOPE_TIME):
            return last
        return last + min((time - end) / (end - start), 1) * math.remainder(last - first, math.tau)
