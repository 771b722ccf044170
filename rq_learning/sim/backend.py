"""What the tracking task needs of a simulated arm, and the fast kinematic way to give it."""

from typing import Protocol

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.sim import kinematics
from rq_learning.sim.rig import Rig


class Backend(Protocol):
    """An arm with a camera."""

    rig: Rig
    joints: Floats

    def place(self, joints: Floats) -> None:
        """Put the arm at rest at `joints` [rad]."""

    def move(self, velocities: Floats, duration: float) -> None:
        """Drive the motors at `velocities` [rad/s] for `duration` [s]."""

    def measure(self, target: Floats) -> Floats | None:
        """Return ΔP [m] of a target at that position, or None if the camera cannot tell."""

    def close(self) -> None:
        """Release what the back end holds."""


class KinematicArm:
    """Ideal motors and an ideal camera."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.joints = np.zeros(2)
        self._lower, self._upper = kinematics.joint_range()

    def place(self, joints: Floats) -> None:
        self.joints = joints

    def move(self, velocities: Floats, duration: float) -> None:
        self.joints = (self.joints + duration * velocities).clip(self._lower, self._upper)

    def measure(self, target: Floats) -> Floats | None:
        return kinematics.target_offset(self.rig, self.joints, target)

    def close(self) -> None:
        pass
