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
_PURSUIT_TIME = 0.8  # [s]
_STRAY = 0.1  # [rad] beyond the radius at which the search is called off
_FOLLOWING_TIME = 0.3  # [s] in which the arm would close the gap to its point on the spiral


class Search:
    """A spiral in joint space, out to `radius` [rad] and back, until `timeout` [s].

    `heading` is the command that points after a target which left by the image's edge. The arm
    first goes that way, and joins the spiral there.
    """

    def __init__(
        self, centre: Floats, radius: float, timeout: float, heading: Floats | None = None
    ) -> None:
        self._heading = heading
        self._centre = centre
        self._radius = radius
        self._timeout = timeout
        self._elapsed = 0.0
        self._angle = self._phase = 0.0

    @property
    def given_up(self) -> bool:
        return self._elapsed > self._timeout or self._radius == 0

    def command(self, position: Floats, duration: float, limits: Limits, gains: Floats) -> Floats:
        """Return the velocities for the next `duration` [s]."""
        self._elapsed += duration
        strayed = np.abs(position - self._centre).max() > self._radius + _STRAY
        if strayed and math.isfinite(self._timeout):
            self._timeout = 0  # the arm does not follow as expected
        speed = SPEED_SHARE * limits.velocity
        if self.given_up or (self._heading is None and self._elapsed <= PATIENCE):
            return np.zeros(2)
        if self._heading is not None and self._heading.any():
            gone = position - self._centre
            if self._elapsed <= _PURSUIT_TIME and math.hypot(*gone) < 0.7 * self._radius:
                return self._heading / np.abs(self._heading / speed).max()
            self._angle = min(math.hypot(*gone), self._radius) * math.tau / PITCH
            self._phase, self._heading = math.atan2(gone[1], gone[0]) - self._angle, np.zeros(2)
        self._angle += duration * speed.min() / max(self._distance(), PITCH / 2)
        bearing = self._angle + self._phase
        direction = np.array([math.cos(bearing), math.sin(bearing)])
        point = self._centre + self._distance() * direction
        gap = point.clip(limits.lower + MARGIN, limits.upper - MARGIN) - position
        return within_speed(np.sign(gains) * gap / _FOLLOWING_TIME, speed)

    def _distance(self) -> float:
        """Return the spiral's radius now: a triangle wave of its angle."""
        return abs(math.remainder(PITCH * self._angle / math.tau, 2 * self._radius))
