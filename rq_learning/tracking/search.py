"""Looking for a lost target. Inside, every joint's motion is counted in radians."""

import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.safety.drive_model import DriveModel
from rq_learning.safety.limits import within_speed

PATIENCE = 0.4  # [s] of standing still first, since most losses are brief occlusions
PITCH = 0.3  # [rad] between the spiral's turns
SPEED_SHARE = 0.8  # of the top speed
# Radius [rad] and timeout [s]. Only a simulated arm may roam, and go on for ever.
REAL_EXTENT = (0.4, 10.0)
SIMULATED_EXTENT = (2.5, math.inf)
_PURSUIT_TIME = 0.8  # [s]
_STRAY = 0.1  # [rad] beyond the radius at which the search is called off
_FOLLOWING_TIME = 0.3  # [s] in which the arm would close the gap to its point on the spiral
_NEAR = 0.02  # [rad] from home, which counts as there
_GOLDEN = (math.sqrt(5) + 1) / 2  # further pairs of joints turn at rates that never repeat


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
        self.elapsed = 0.0
        self._angle = self._phase = 0.0

    @property
    def given_up(self) -> bool:
        return self.elapsed > self._timeout or self._radius == 0

    @property
    def bounded(self) -> bool:
        return math.isfinite(self._timeout)

    def command(self, position: Floats, duration: float, drive: DriveModel) -> Floats:
        """Return the velocities for the next `duration` [s]."""
        limits = drive.limits
        gone, speed = self._advance(position, duration, drive), SPEED_SHARE * limits.velocity
        if self.given_up or (self._heading is None and self.elapsed <= PATIENCE):
            return np.zeros(len(limits))
        if self._heading is not None and self._heading.any():
            if self.elapsed <= _PURSUIT_TIME and math.hypot(*gone) < 0.7 * self._radius:
                return self._confined(
                    self._heading / np.abs(self._heading / speed).max(), gone, drive
                )
            self._angle = min(math.hypot(*gone), self._radius) * math.tau / PITCH
            bearing = math.atan2(gone[1] if len(gone) > 1 else 0, gone[0])
            self._phase, self._heading = bearing - self._angle, np.zeros(len(limits))
        self._angle += duration * (speed / limits.scale).min() / max(self._distance(), PITCH / 2)
        point = self._centre + self._distance() * limits.scale * self._bearing(len(limits))
        gap = point.clip(limits.lower + limits.margin, limits.upper - limits.margin) - position
        return within_speed(drive.direction * gap / _FOLLOWING_TIME, speed)

    def toward_glimpse(
        self, command: Floats, position: Floats, duration: float, drive: DriveModel
    ) -> Floats:
        """Return a command after what may be the target, within this search's radius and time."""
        gone = self._advance(position, duration, drive)
        command = within_speed(command, SPEED_SHARE * drive.limits.velocity)
        return 0 * command if self.given_up else self._confined(command, gone, drive)

    def _advance(self, position: Floats, duration: float, drive: DriveModel) -> Floats:
        """Let the time pass, and return the way from the centre."""
        self.elapsed += duration
        gone = (position - self._centre) / drive.limits.scale
        if np.abs(gone).max() > self._radius + _STRAY and self.bounded:
            self._timeout = 0  # the arm does not follow as expected
        return gone

    def _confined(self, command: Floats, gone: Floats, drive: DriveModel) -> Floats:
        """Slow a command that would soon take a joint past the radius."""
        room = self._radius - np.sign(drive.direction * command) * gone
        return within_speed(command, drive.limits.scale * room.clip(1e-9, None) / _FOLLOWING_TIME)

    def _bearing(self, joints: int) -> Floats:
        """Return the spiral's direction now: each pair of joints goes round a circle."""
        pair, second = np.divmod(np.arange(joints), 2)
        angles = (self._angle + self._phase) * _GOLDEN**pair - second * math.pi / 2
        return np.cos(angles) / math.sqrt(pair[-1] + 1)

    def _distance(self) -> float:
        """Return the spiral's radius now: a triangle wave of its angle."""
        return abs(math.remainder(PITCH * self._angle / math.tau, 2 * self._radius))


class Homing(Search):
    """Waits for a moment, and then goes straight back to `home`."""

    def __init__(self, position: Floats, home: Floats) -> None:
        super().__init__(position, REAL_EXTENT[0], math.inf)
        self._home, self._arrived = home, False

    @property
    def given_up(self) -> bool:
        return self._arrived

    def command(self, position: Floats, duration: float, drive: DriveModel) -> Floats:
        self.elapsed += duration
        gap = self._home - position
        self._arrived |= bool((np.abs(gap) < _NEAR * drive.limits.scale).all())
        if self._arrived or self.elapsed <= PATIENCE:
            return 0 * gap
        return within_speed(
            drive.direction * gap / _FOLLOWING_TIME, SPEED_SHARE * drive.limits.velocity
        )

    def toward_glimpse(
        self, command: Floats, position: Floats, duration: float, drive: DriveModel
    ) -> Floats:
        """Past the first moment, stand while it may be the next target."""
        if self.elapsed <= PATIENCE:
            return super().toward_glimpse(command, position, duration, drive)
        return 0 * command
