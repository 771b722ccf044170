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

    def point(self, velocity: Floats, duration: float, measured: Floats, limits: Limits) -> Floats:
        """Return the position to reach in `HORIZON`, `duration` [s] after the last point."""
        share = min(duration / HORIZON, 1)
        self._expected = expected = self._expected + share * (self._point - self._expected)
        ahead = (expected + HORIZON * velocity).clip(
            np.minimum(limits.lower, expected), np.maximum(limits.upper, expected)
        )
        # Near the measured position, so that an arm that was blocked or pushed never leaps.
        reach = HORIZON * limits.velocity
        self._point = ahead.clip(measured - reach, measured + reach)
        return self._point
