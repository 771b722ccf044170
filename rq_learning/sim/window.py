"""A live view of a simulated run. It has a world of its own, so a slow screen delays no frame."""

import time

from rq_learning.arrays import Floats
from rq_learning.sim.rig import Rig
from rq_learning.sim.world import World

_REFRESH = 0.05  # [s]


class Window:
    """Shows the arm and the ball where the log says that they are."""

    def __init__(self, rig: Rig) -> None:
        self._world = World(rig, gui=True)
        self._shown_at = 0.0

    def show(self, joints: Floats, target: Floats) -> None:
        if time.monotonic() - self._shown_at > _REFRESH:
            self._world.show(joints, target)
            self._shown_at = time.monotonic()

    def close(self) -> None:
        self._world.close()
