"""Angles as the limits count them, from a driver that may report them within one turn."""

import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.robot.axis import RADIANS
from rq_learning.safety.limits import Limits

_ONE_TURN = math.tau + 0.01  # [rad]; a wrapped reading lies within ±π, or 0 to 2π


class Unwrapper:
    """Starts on the turn that is nearest to the limits, and from there counts the turns."""

    def __init__(self) -> None:
        self._last: Floats | None = None

    def positions(self, readings: Floats, limits: Limits) -> Floats:
        last = readings if self._last is None else self._last
        positions = readings + math.tau * np.round((last - readings) / math.tau)
        for joint, axis in enumerate(limits.axes):
            if axis.unit != RADIANS or abs(readings[joint]) > _ONE_TURN:
                positions[joint] = readings[joint]
            elif not axis.lower <= positions[joint] <= axis.upper:
                turns = positions[joint] + math.tau * np.array([0, -1, 1])
                positions[joint] = turns[
                    np.abs(turns - turns.clip(axis.lower, axis.upper)).argmin()
                ]
        self._last = positions
        return positions
