"""Looking for a lost target."""

import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.scara.limits import MARGIN, Limits, within_speed

PATIENCE = 0.4  # [s] of standing still first, since most losses are brief occlusions
PITCH = 0.3  # [rad] between the spiral's turns
SPEED_SHARE = 0.8  # of the top speed
# Radius [rad] and timeout [s]. Only a simulated arm may roam, and go on for ever.
REAL_EXTENT = (0.4, 10.0)
SIMULATED_EXTENT = (2.5, math.inf)
_STRAY = 0.1  # [rad] beyond the radius at which the search is called off
_FOLLOWING_TIME = 0.3  # [s] in which the arm would close the gap to its point on the spiral


class Search:
    """A spiral in joint space, out to `radius` [rad] and back, until `timeout` [s]."""

    def __init__(self, centre: Floats, radius: float, timeout: float) -> None:
        self._centre = centre
        self._radius = radius
        self._timeout = timeout
        self._elapsed = 0.0
        self._angle = 0.0

    @property
    def given_up(self) -> bool:
        return self._elapsed > self._timeout or self._radius == 0

    def command(self, position: Floats, duration: float, limits: Limits, gains: Floats) -> Floats:
        """Return the velocities for the next `duration` [s]."""
        self._elapsed += duration
        if np.abs(position - self._centre).max() > self._radius + _STRAY:
            self._timeout = 0  # the arm does not follow as expected
        if self._elapsed <= PATIENCE or self.given_up:
            return np.zeros(2)
        speed = SPEED_SHARE * limits.velocity
        self._angle += duration * speed.min() / max(self._distance(), PITCH / 2)
        direction = np.array([math.cos(self._angle), math.sin(self._angle)])
        point = self._centre + self._distance() * direction
        gap = point.clip(limits.lower + MARGIN, limits.upper - MARGIN) - position
        return within_speed(np.sign(gains) * gap / _FOLLOWING_TIME, speed)

    def _distance(self) -> float:
        """Return the spiral's radius now: a triangle wave of its angle."""
        return abs(math.remainder(PITCH * self._angle / math.tau, 2 * self._radius))
