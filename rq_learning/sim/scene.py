"""The SCARA and its ball as time passes."""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.sim import kinematics
from rq_learning.sim.backend import Backend
from rq_learning.sim.motions import make_motion
from rq_learning.sim.stage import Stage


class Scene(Stage):
    """The camera rides on the tip."""

    arm: Backend

    def __init__(
        self,
        arm: Backend,
        period: float,
        path_rng: np.random.Generator,
        noise_rng: np.random.Generator,
    ) -> None:
        super().__init__(arm, make_motion(arm.rig, path_rng), arm.rig, period, noise_rng)

    @property
    def tip(self) -> Floats:
        return kinematics.tip_position(self.arm.rig, self.arm.joints)

    def noise(self) -> Floats:
        """Return by how much [m] the next sighting of the target errs."""
        return self.jitter(self.arm.rig.noise, self.target.position.shape)
