"""How the SCARA's target moves. Positions are in the base's plane [m]."""

import math
from typing import Protocol

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.sim import kinematics
from rq_learning.sim.rig import MOTIONS, Rig
from rq_learning.sim.target import ELBOW_ANGLES, START_OFFSET, Target
from rq_learning.sim.tum import read_tum


class Motion(Protocol):
    """A target, and joints [rad] from which the camera sees it at the start."""

    position: Floats
    start_joints: Floats

    def advance(self, duration: float) -> None:
        """Move on by `duration` [s]."""


def make_motion(rig: Rig, rng: np.random.Generator) -> Motion:
    """Return a target at the start of its motion."""
    if rig.motion.lower() == "wander":
        return Target(rig, rng)
    paths = {"still": Still, "conveyor": Conveyor, "turntable": Turntable, "swing": Swing}
    return paths.get(rig.motion.lower(), Recorded)(rig, rng)


class _Path:
    """A motion that is a function of time, round the middle of the arm's reach."""

    def __init__(self, rig: Rig, rng: np.random.Generator) -> None:
        self._rig, self._rng = rig, rng
        tips = [kinematics.tip_position(rig, np.array([0.0, elbow])) for elbow in ELBOW_ANGLES]
        self._centre = np.array([0.0, np.linalg.norm(tips, axis=1).mean()])
        self._phase = rng.uniform(0, math.tau)
        self._time = 0.0
        self._prepare()
        self.position = self._centre + self._offset(0.0)
        reach = min(START_OFFSET, rig.half_view / 2)
        joints = kinematics.joints_reaching(rig, self.position + rng.uniform(-reach, reach, 2))
        if joints is None:
            raise InputError(f"links of {rig.link_lengths} m cannot reach the target")
        self.start_joints = joints

    def advance(self, duration: float) -> None:
        """Move on by `duration` [s]."""
        self._time += duration
        self.position = self._centre + self._offset(self._time)

    def _prepare(self) -> None:
        """Draw or read what the path needs."""

    def _offset(self, time: float) -> Floats:
        """Return the position from the centre. Time never goes back."""
        raise NotImplementedError


class Still(_Path):
    """Rests, and is carried with the least jerk to another place on a circle."""

    def _prepare(self) -> None:
        self._angles = [self._phase]

    def _offset(self, time: float) -> Floats:
        rig = self._rig
        moves, into = divmod(time, rig.rest_time + rig.carry_time)
        while len(self._angles) < moves + 2:
            self._angles.append(self._angles[-1] + self._rng.choice([-1, 1]) * math.tau / 3)
        start, end = (_direction(angle) for angle in self._angles[int(moves) : int(moves) + 2])
        share = max(into - rig.rest_time, 0) / rig.carry_time
        eased = share**3 * (10 - 15 * share + 6 * share**2)
        return rig.carry_distance / math.sqrt(3) * (start + eased * (end - start))


class Conveyor(_Path):
    """Crosses in front of the arm. A new part enters as the last one leaves."""

    def _offset(self, time: float) -> Floats:
        length = self._rig.belt_length
        return np.array([length / 2 - self._rig.target_speed * time % length, 0.0])


class Turntable(_Path):
    """Goes round a circle."""

    def _offset(self, time: float) -> Floats:
        angle = self._phase + self._rig.turntable_speed * time
        return self._rig.turntable_radius * _direction(angle)


class Swing(_Path):
    """A pendulum seen from above, let go from one end."""

    def _prepare(self) -> None:
        self._period = self._rng.uniform(min(self._rig.swing_periods), max(self._rig.swing_periods))

    def _offset(self, time: float) -> Floats:
        out = self._rig.swing_amplitude * math.cos(math.tau * time / self._period)
        return out * _direction(self._phase)


class Recorded(_Path):
    """The x and y of a recorded path, turned by a random angle, and played there and back."""

    def _prepare(self) -> None:
        self._times, points, _ = read_tum(self._rig.motion, MOTIONS)
        x, y = self._rig.path_scale * (points[:, :2] - points[:, :2].mean(axis=0)).T
        self._points = (x + 1j * y) * np.exp(1j * self._phase)

    def _offset(self, time: float) -> Floats:
        length = self._times[-1]
        point = np.interp(length - abs(time % (2 * length) - length), self._times, self._points)
        return np.array([point.real, point.imag])


def _direction(angle: float) -> Floats:
    return np.array([math.cos(angle), math.sin(angle)])
