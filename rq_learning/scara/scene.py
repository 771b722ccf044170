"""The simulator node's scene: an arm and a ball that run without episodes."""

from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.scara import kinematics
from rq_learning.scara.rig import CONTROL_PERIOD, IMAGE_SIZE, Rig
from rq_learning.scara.target import Target
from rq_learning.settings import setting

if TYPE_CHECKING:
    from rq_learning.scara.world import World

OCCLUSION_TIMES = (0.2, 3.0)  # [s]


@dataclass(frozen=True)
class SceneSettings(Rig):
    """The rig's options, and the camera's faults."""

    image_size: int = setting(IMAGE_SIZE, "Side of the square image [pixels]", 32, 1024)
    dropped_frames: float = setting(0.0, "Chance that a frame is dropped, never two running", 0, 1)
    occlusions: float = setting(0.0, "Mean number of times a second that the ball hides", 0, 10)


class Scene:
    """Advances an arm and its target, holding the last command as a real driver does."""

    def __init__(self, world: "World", settings: SceneSettings, seed: int | None) -> None:
        self.world = world
        self.time = 0.0
        self._settings = settings
        path_rng, self._rng = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
        self.target = Target(settings, path_rng)
        world.place(self.target.start_joints)
        self._velocities = np.zeros(2)
        self._late_commands: deque[tuple[float, Floats]] = deque()
        self._hidden_until = 0.0
        self._dropped = True

    @property
    def tip(self) -> Floats:
        return kinematics.tip_position(self._settings, self.world.joints)

    def command(self, velocities: Floats) -> None:
        due = self.time + self._settings.command_delay * CONTROL_PERIOD
        self._late_commands.append((due, velocities * self._settings.motor_gains))

    def advance(self, duration: float) -> None:
        while self._late_commands and self._late_commands[0][0] <= self.time + 1e-6:
            _, self._velocities = self._late_commands.popleft()
        self.world.move(self._velocities, duration)
        self.target.advance(duration)
        self.time += duration
        if self._rng.random() < self._settings.occlusions * duration:
            self._hidden_until = self.time + self._rng.uniform(*OCCLUSION_TIMES)

    def frame(self) -> Pixels | None:
        """Return the camera's next frame, or None if it is dropped."""
        self._dropped = not self._dropped and self._rng.random() < self._settings.dropped_frames
        if self._dropped:
            return None
        shaken = self.target.position + self._rng.normal(0, self._settings.noise, 2)
        return self.world.frame(None if self.time < self._hidden_until else shaken)
