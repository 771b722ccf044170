"""An arm's motors, which may have a hobby servo's flaws."""

import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.sim.spatial.robots import Robot
from rq_learning.sim.spatial.settings import SpatialRig

SERVO_SPEED = 4.0  # [rad/s] towards a commanded position, unless the URDF says less


class Motors:
    """`joints` are what the encoders on the motors say; `links` are where the arm really is.

    Commands are velocities or, if it is `positional`, positions.
    """

    def __init__(self, robot: Robot, rig: SpatialRig, positional: bool = False) -> None:
        self._robot, self._rig, self._positional = robot, rig, positional
        self._top_speed = np.minimum([axis.velocity for axis in robot.axes], SERVO_SPEED)
        self.place(robot.start)

    def place(self, joints: Floats) -> None:
        """Put the arm at rest."""
        self._drive = joints
        self.links = self.joints = self._shaft()
        self.velocities = np.zeros_like(joints)
        self._since_reading = 0.0

    def move(self, command: Floats, duration: float) -> None:
        """Follow `command` for `duration` [s]."""
        rig, before = self._rig, self._drive
        if self._positional:
            self.velocities = ((command - before) / duration).clip(
                -self._top_speed, self._top_speed
            )
            mean = self.velocities
        else:
            acceleration = rig.motor_acceleration * self._robot.scales
            most = acceleration * duration
            change = (command - self.velocities).clip(-most, most)
            mean = self.velocities + change * (1 - np.abs(change) / most / 2)
            self.velocities = self.velocities + change
        free = before + mean * duration
        self._drive = self._robot.within(free)
        self.velocities = np.where(self._drive == free, self.velocities, 0.0)
        shaft, play = self._shaft(), rig.backlash / 2 * self._robot.scales
        self.links = self.links.clip(shaft - play, shaft + play)
        self._since_reading += duration * (rig.joint_state_rate or math.inf)
        if self._since_reading >= 1 - 1e-6:
            self.joints = shaft
            self._since_reading = min(self._since_reading - 1, 1.0)

    def _shaft(self) -> Floats:
        step = self._rig.servo_step * self._robot.scales
        return np.round(self._drive / step) * step if self._rig.servo_step else self._drive
