"""The simulator node's camera, which drops frames and loses sight of the ball."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rq_learning.arrays import Pixels
from rq_learning.settings import setting
from rq_learning.sim.rig import IMAGE_SIZE
from rq_learning.sim.spatial.settings import SpatialRig
from rq_learning.sim.stage import Stage

OCCLUSION_TIMES = (0.2, 3.0)  # [s]


@dataclass(frozen=True)
class CameraSettings(SpatialRig):
    """The rig's options, and the camera's faults."""

    image_size: int = setting(IMAGE_SIZE, "Side of the SCARA's square image [pixels]", 32, 1024)
    dropped_frames: float = setting(0.0, "Chance that a frame is dropped, never two running", 0, 1)
    occlusions: float = setting(0.0, "Mean number of times a second that the ball hides", 0, 10)


class Camera:
    """`render` draws the scene, without the target if its argument is true."""

    def __init__(
        self,
        render: Callable[[bool], Pixels],
        scene: Stage,
        settings: CameraSettings,
        rng: np.random.Generator,
    ) -> None:
        self._render, self._scene, self._settings, self._rng = render, scene, settings, rng
        self._hidden_until = 0.0
        self._dropped = True

    def advance(self, duration: float) -> None:
        """Note that the scene has moved on by `duration` [s]."""
        if self._rng.random() < self._settings.occlusions * duration:
            self._hidden_until = self._scene.time + self._rng.uniform(*OCCLUSION_TIMES)

    def frame(self) -> Pixels | None:
        """Return the next frame, or None if it is dropped."""
        self._dropped = not self._dropped and self._rng.random() < self._settings.dropped_frames
        return None if self._dropped else self._render(self._scene.time < self._hidden_until)
