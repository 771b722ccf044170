"""The simulator node's camera, which drops frames and loses sight of the ball."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rq_learning.arrays import Pixels
from rq_learning.settings import setting
from rq_learning.sim.rig import IMAGE_SIZE, Rig
from rq_learning.sim.scene import Scene

if TYPE_CHECKING:
    from rq_learning.sim.world import World

OCCLUSION_TIMES = (0.2, 3.0)  # [s]


@dataclass(frozen=True)
class CameraSettings(Rig):
    """The rig's options, and the camera's faults."""

    image_size: int = setting(IMAGE_SIZE, "Side of the square image [pixels]", 32, 1024)
    dropped_frames: float = setting(0.0, "Chance that a frame is dropped, never two running", 0, 1)
    occlusions: float = setting(0.0, "Mean number of times a second that the ball hides", 0, 10)


class Camera:
    """Renders the scene in `world`."""

    def __init__(
        self, world: "World", scene: Scene, settings: CameraSettings, rng: np.random.Generator
    ) -> None:
        self._world, self._scene, self._settings, self._rng = world, scene, settings, rng
        self._hidden_until = 0.0
        self._dropped = True

    def advance(self, duration: float) -> None:
        """Note that the scene has moved on by `duration` [s]."""
        if self._rng.random() < self._settings.occlusions * duration:
            self._hidden_until = self._scene.time + self._rng.uniform(*OCCLUSION_TIMES)

    def frame(self) -> Pixels | None:
        """Return the next frame, or None if it is dropped."""
        self._dropped = not self._dropped and self._rng.random() < self._settings.dropped_frames
        if self._dropped:
            return None
        shaken = self._scene.target.position + self._scene.noise()
        hidden = self._scene.time < self._hidden_until
        return self._scene.late(self._world.frame(None if hidden else shaken))
