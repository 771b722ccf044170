"""Velocities as a stream of single points for a joint trajectory controller."""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.scara.limits import Limits

# Each point lies this far ahead [s]; the arm stops there if no other follows.
HORIZON = 0.1


class PointStream:
    """Integrates velocities from `start`, so that a lagging arm still averages the right speed."""

    def __init__(self, start: Floats) -> None:
        self._expected = self._point = start

    def advance(self, duration: float) -> Floats:
        """Return where the arm should be, `duration` [s] after the last point was sent."""
        share = min(duration / HORIZON, 1)
        self._expected = self._expected + share * (self._point - self._expected)
        return self._expected

    def point(self, velocity: Floats, duration: float, measured: Floats, limits: Limits) -> Floats:
        """Return the position to reach in `HORIZON`, `duration` [s] after the last point."""
        expected = self.advance(duration)
        # Near the measured position, so that a blocked arm never leaps when it comes free.
        reach = HORIZON * limits.velocity
        ahead = (expected + HORIZON * velocity).clip(measured - reach, measured + reach)
        self._point = np.where(velocity == 0, expected, ahead)
        return self._point
