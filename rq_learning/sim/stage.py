"""Any arm and its target as time passes, with the rig's delays, gains and noise."""

from collections import deque
from typing import Any, TypeVar

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.sim.rig import Rig

SightT = TypeVar("SightT")


class Stage:
    """Holds the last command, as a real driver does. `command_delay` counts `period`s [s].

    `arm` can `place` and `move` its `joints`; `target` can `advance`, and has `start_joints`.
    Commands are velocities or, if the arm is `positional`, positions, which no gain changes.
    """

    def __init__(
        self,
        arm: Any,
        target: Any,
        rig: Rig,
        period: float,
        noise_rng: np.random.Generator,
        positional: bool = False,
    ) -> None:
        self.arm, self.target = arm, target
        self.time = 0.0
        arm.place(target.start_joints)
        self._delay, self._latency = rig.command_delay * period, rig.camera_latency
        self._sights: deque[tuple[float, Any]] = deque()
        self._gains = np.resize(1.0 if positional else rig.motor_gains, len(arm.joints))
        self._noise_rng = noise_rng
        self._command = arm.joints if positional else np.zeros_like(arm.joints)
        self._late_commands: deque[tuple[float, Floats]] = deque()

    def command(self, values: Floats) -> None:
        self._late_commands.append((self.time + self._delay, values * self._gains))

    def advance(self, duration: float) -> None:
        while self._late_commands and self._late_commands[0][0] <= self.time + 1e-6:
            _, self._command = self._late_commands.popleft()
        self.arm.move(self._command, duration)
        self.target.advance(duration)
        self.time += duration

    def late(self, sight: SightT) -> SightT:
        """Take what the camera sees now, and return what it saw one latency ago, or at first."""
        self._sights.append((self.time, sight))
        then = self.time - self._latency
        while len(self._sights) > 1 and self._sights[0][0] + self._sights[1][0] < 2 * then:
            self._sights.popleft()
        seen: SightT = self._sights[0][1]
        return seen

    def jitter(self, deviation: float, shape: tuple[int, ...]) -> Floats:
        """Return the errors of the next sighting."""
        return self._noise_rng.normal(0, deviation, shape)
