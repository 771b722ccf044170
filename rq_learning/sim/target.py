"""The wandering target."""

import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.sim import kinematics
from rq_learning.sim.rig import Rig

TIME_CONSTANT = 1.0  # [s]
BEARINGS = (math.radians(30), math.radians(150))
ELBOW_ANGLES = (math.radians(40), math.radians(130))
START_OFFSET = 0.05  # [m] per axis
_START_ATTEMPTS = 1000


class Target:
    """A point whose velocity is an Ornstein-Uhlenbeck process, bouncing in a ring sector."""

    def __init__(self, rig: Rig, rng: np.random.Generator) -> None:
        self._rng = rng
        # The speed is Rayleigh distributed, with mean σ·√(π/2).
        self._sigma = rig.target_speed / math.sqrt(math.pi / 2)
        outer, inner = (
            math.hypot(*kinematics.tip_position(rig, np.array([0.0, elbow])))
            for elbow in ELBOW_ANGLES
        )
        self.radii = (inner, outer)
        self.position, self.start_joints = self._draw_start(rig)
        self.velocity = rng.normal(0, self._sigma, 2)

    def advance(self, duration: float) -> None:
        """Move on by `duration` [s]."""
        kept = math.exp(-duration / TIME_CONSTANT)
        kick = self._rng.normal(0, self._sigma * math.sqrt(1 - kept**2), 2)
        self.velocity = kept * self.velocity + kick
        self.position = self.position + duration * self.velocity
        radius, bearing = math.hypot(*self.position), math.atan2(*self.position[::-1])
        radius, radial_sign = _reflected(radius, *self.radii)
        bearing, tangential_sign = _reflected(bearing, *BEARINGS)
        if radial_sign < 0 or tangential_sign < 0:
            cos, sin = math.cos(bearing), math.sin(bearing)
            polar_axes = np.array([[cos, sin], [-sin, cos]])
            self.position = radius * polar_axes[0]
            signs = np.array([radial_sign, tangential_sign])
            self.velocity = polar_axes.T @ (signs * (polar_axes @ self.velocity))

    def _draw_start(self, rig: Rig) -> tuple[Floats, Floats]:
        """Return a position, and joints that put the tip near it."""
        reach = min(START_OFFSET, rig.half_view / 2)
        for _ in range(_START_ATTEMPTS):
            radius, bearing = self._rng.uniform(*self.radii), self._rng.uniform(*BEARINGS)
            position = radius * np.array([math.cos(bearing), math.sin(bearing)])
            joints = kinematics.joints_reaching(rig, position + self._rng.uniform(-reach, reach, 2))
            if joints is not None:
                return position, joints
        raise InputError(f"links of {rig.link_lengths} m cannot reach the target")


def _reflected(value: float, low: float, high: float) -> tuple[float, float]:
    """Return `value` mirrored into the range, and -1 if it bounced, else 1."""
    if low <= value <= high:
        return value, 1.0
    wall = low if value < low else high
    return min(max(2 * wall - value, low), high), -1.0
