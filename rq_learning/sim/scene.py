"""An arm and its target as time passes, with the rig's delays, gains and noise."""

from collections import deque
from typing import Any, TypeVar

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.sim import kinematics
from rq_learning.sim.backend import Backend
from rq_learning.sim.motions import make_motion

SightT = TypeVar("SightT")


class Scene:
    """Holds the last command, as a real driver does. `command_delay` counts `period`s [s]."""

    def __init__(
        self,
        arm: Backend,
        period: float,
        path_rng: np.random.Generator,
        noise_rng: np.random.Generator,
    ) -> None:
        self.arm = arm
        self.time = 0.0
        self.target = make_motion(arm.rig, path_rng)
        arm.place(self.target.start_joints)
        self._delay = arm.rig.command_delay * period
        self._noise_rng = noise_rng
        self._velocities = np.zeros_like(arm.joints)
        self._sights: deque[tuple[float, Any]] = deque()
        self._late_commands: deque[tuple[float, Floats]] = deque()

    @property
    def tip(self) -> Floats:
        return kinematics.tip_position(self.arm.rig, self.arm.joints)

    def command(self, velocities: Floats) -> None:
        self._late_commands.append((self.time + self._delay, velocities * self.arm.rig.motor_gains))

    def advance(self, duration: float) -> None:
        while self._late_commands and self._late_commands[0][0] <= self.time + 1e-6:
            _, self._velocities = self._late_commands.popleft()
        self.arm.move(self._velocities, duration)
        self.target.advance(duration)
        self.time += duration

    def late(self, sight: SightT) -> SightT:
        """Take what the camera sees now, and return what it saw one latency ago, or at first."""
        self._sights.append((self.time, sight))
        then = self.time - self.arm.rig.camera_latency
        while len(self._sights) > 1 and self._sights[0][0] + self._sights[1][0] < 2 * then:
            self._sights.popleft()
        seen: SightT = self._sights[0][1]
        return seen

    def noise(self) -> Floats:
        """Return by how much [m] the next sighting of the target errs."""
        return self._noise_rng.normal(0, self.arm.rig.noise, self.target.position.shape)
