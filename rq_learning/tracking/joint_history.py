"""Where the joints were at a frame's time, from readings at a pace of their own."""

import bisect
import math
from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.tracking.sensor_clock import LONGEST_HOLD_UP, SensorClock

_SLOPE_TIME = 0.025  # [s] at least between the two readings that give a joint's speed
_SLOW = (0.04, 0.12)  # [s] between the readings of an encoder that is polled slowly
_GAPS = 6  # between a reading's changes, whose mean is its period
_STALE = 0.6  # of that period
_LOOK_BACK = 0.04  # [s]; hardly any camera delivers its picture sooner


class JointHistory:
    """Each joint has its own clock, since several drivers may share a topic.

    A guess past the last reading of a slow encoder makes the arm hunt. So once frames have found
    such readings stale, positions are from a little earlier. To a learner that is just a camera
    which is that much less late, and motors which are that much later.
    """

    def __init__(self) -> None:
        self._encoders: dict[str, _Encoder] = defaultdict(_Encoder)
        self._found_stale = False

    def add(self, name: str, position: float, stamp: float, arrival: float) -> None:
        self._encoders[name].add(position, stamp, arrival)

    def positions(self, names: Sequence[str], time: float) -> Floats:
        """Return the positions that go with the frame of `time` [s]."""
        encoders = [self._encoders[name] for name in names]
        period = min(each.period for each in encoders)
        if _SLOW[0] < period < _SLOW[1]:
            self._found_stale |= all(each.age(time) > _STALE * period for each in encoders)
            time -= _LOOK_BACK * self._found_stale
        return np.array([each.position(time) for each in encoders])


class _Encoder:
    """One joint's readings. A driver may publish faster than it reads, and repeat itself."""

    def __init__(self) -> None:
        self.period = math.inf  # [s], the shortest at which its readings have kept changing
        self._clock = SensorClock()
        self._readings: deque[tuple[float, float]] = deque()
        self._changes: deque[float] = deque(maxlen=_GAPS + 1)

    def add(self, position: float, stamp: float, arrival: float) -> None:
        time, readings, changes = self._clock.time(stamp, arrival), self._readings, self._changes
        slow = bool(readings) and _SLOW[0] < self.period < _SLOW[1]
        if readings and position == readings[-1][1]:
            if slow and self.age(time) < 0.85 * self.period:
                return
        else:
            if slow and readings[-1][0] > changes[-1] and self.age(time) < self.period / 2:
                readings.pop()  # a repeat after all
            changes.append(time)
            if len(changes) > _GAPS:
                self.period = min(self.period, (time - changes[0]) / _GAPS)
        readings.append((time, position))
        while len(readings) > 2 and time - readings[1][0] > LONGEST_HOLD_UP + _LOOK_BACK:
            readings.popleft()

    def age(self, time: float) -> float:
        return time - self._readings[-1][0]

    def position(self, time: float) -> float:
        """Return the position at `time` [s]: between readings, or carried on past the last."""
        readings = self._readings
        after = bisect.bisect(readings, (time, math.inf))
        end, last = readings[min(after, len(readings) - 1)]
        if after == len(readings):
            after = bisect.bisect(readings, (end - _SLOPE_TIME, math.inf))
        start, first = readings[max(after - 1, 0)]
        if start >= end or (time > end and end - start < _SLOPE_TIME):
            return last
        return last + min((time - end) / (end - start), 1) * math.remainder(last - first, math.tau)
