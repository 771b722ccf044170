"""Velocities as a stream of single points for a joint trajectory controller."""

from rq_learning.arrays import Floats
from rq_learning.scara.limits import Limits

# Each point lies this far ahead [s]; the arm stops there if no other follows.
HORIZON = 0.1


class PointStream:
    """Integrates velocities from `start`, so that a lagging arm still averages the right speed."""

    def __init__(self, start: Floats) -> None:
        self._reference = start

    def point(self, velocity: Floats, duration: float, measured: Floats, limits: Limits) -> Floats:
        """Return the position to reach in `HORIZON`, `duration` [s] after the last point."""
        if not velocity.any():
            return self._reference
        wanted = self._reference + (duration + HORIZON) * velocity
        # Near the measured position, so that a blocked arm never leaps when it comes free.
        reach = HORIZON * limits.velocity
        point = wanted.clip(limits.lower, limits.upper).clip(measured - reach, measured + reach)
        self._reference = point - HORIZON * velocity
        return point
