"""An arm and its target as time passes, with the rig's delay, gains and noise."""

from collections import deque

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.sim import kinematics
from rq_learning.sim.backend import Backend
from rq_learning.sim.target import Target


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
        self.target = Target(arm.rig, path_rng)
        arm.place(self.target.start_joints)
        self._delay = arm.rig.command_delay * period
        self._noise_rng = noise_rng
        self._velocities = np.zeros_like(arm.joints)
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

    def noise(self) -> Floats:
        """Return by how much [m] the next sighting of the target errs."""
        return self._noise_rng.normal(0, self.arm.rig.noise, self.target.position.shape)
