"""From wanted velocities to safe ones, for as long as the joints follow them."""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.safety.drive_model import DriveModel
from rq_learning.safety.fault import Fault
from rq_learning.safety.joint_check import STALL_TRAVEL, JointCheck
from rq_learning.safety.limits import Limits, within_speed
from rq_learning.safety.unwrapper import Unwrapper

_FAR_OUTSIDE = 0.5  # [rad] beyond a limit, where the limits or the readings must be wrong


class Governor:
    """Keeps a stream of velocities to all the limits. After a `fault` it gives only zero."""

    def __init__(self, limits: Limits) -> None:
        self.drive = DriveModel(limits)
        self._unwrapper = Unwrapper()
        self.fault: Fault | None = None
        self.speed_bound = np.zeros(len(limits))  # the fastest that each joint can be going
        self.halt(0)

    @property
    def limits(self) -> Limits:
        return self.drive.limits

    def unwrapped(self, readings: Floats) -> Floats:
        """Return the joints' positions as the limits count them."""
        return self._unwrapper.positions(readings, self.limits)

    def reset(self) -> None:
        """Allow motion again after a stop."""
        self.drive.centre_box()
        self.fault = None

    def halt(self, duration: float) -> None:
        """Note that the arm has been told to stand for another `duration` [s]."""
        self._velocity = np.zeros(len(self.limits))
        self._check: JointCheck | None = None
        self.speed_bound = self.speed_bound * np.exp(-duration)  # a slow drive coasts

    def step(self, wanted: Floats, position: Floats, duration: float, ramp_time: float) -> Floats:
        """Return the velocity to command, `duration` [s] after the last.

        It differs from the last by the acceleration limit times `ramp_time` [s] at most.
        """
        drive, limits = self.drive, self.limits
        if self._check is None:
            drive.interrupt()
            self._check = JointCheck(drive, position, self.speed_bound)
        self.fault = (
            self.fault
            or self._check.add(drive.add(self._velocity, duration, position))
            or self._far_outside(position)
        )
        if self.fault is not None:
            drive.forget()
            self.halt(0)
            return self._velocity
        # Small commands that move nothing are dropped: behind a frozen reading they would add up.
        futile = (np.abs(wanted) <= drive.dead_band) & (
            np.sign(wanted) * drive.unanswered > STALL_TRAVEL * limits.scale
        )
        allowed = drive.allowed(np.where(futile, 0, wanted), position)
        change = limits.acceleration * ramp_time
        if drive.workspace is None:
            self._velocity = allowed.clip(self._velocity - change, self._velocity + change)
        else:  # along the line between two safe commands, on which the tool is no faster
            self._velocity = self._velocity + within_speed(allowed - self._velocity, change + 1e-12)
        self.speed_bound = np.maximum(self._check.envelope.max(axis=0), np.abs(self._velocity))
        return self._velocity

    def _far_outside(self, position: Floats) -> Fault | None:
        for axis, value in zip(self.limits.axes, position.tolist(), strict=True):
            if max(axis.lower - value, value - axis.upper) > _FAR_OUTSIDE * axis.scale:
                return Fault(
                    f"{axis.name} reads {value:.3g} {axis.unit}, far outside its limits of "
                    f"{axis.lower:.3g} to {axis.upper:.3g}: correct them, or move it inside"
                )
        return None
