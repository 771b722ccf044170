"""The geometry of the simulator's arms, whose cameras are known exactly. No learner is told it."""

import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.robot import scara
from rq_learning.runs.view.geometry import DescribedArm, Plane
from rq_learning.sim import kinematics
from rq_learning.sim.rig import BALL_RADIUS, Rig
from rq_learning.sim.spatial.robots import Robot
from rq_learning.sim.spatial.scene import camera_mount
from rq_learning.sim.spatial.settings import FRAME_SHAPE, SpatialRig


class TableArm(DescribedArm):
    """The SCARA with a camera at its tip. The image lies on the table."""

    def __init__(self, rig: Rig) -> None:
        super().__init__(scara.scara_urdf(rig.link_lengths), scara.JOINTS)
        self._rig, self.knows_camera = rig, True

    def plane(self, joints: Floats) -> Plane:
        tip = np.append(kinematics.tip_position(self._rig, joints), BALL_RADIUS)
        return Plane(tip, np.c_[kinematics.camera_from_base(self._rig, joints), (0, 0)])


class SpatialArm(DescribedArm):
    """An arm in space. The image lies at the marker or, from a fixed camera, round the tool."""

    def __init__(self, rig: SpatialRig, robot: Robot) -> None:
        super().__init__(robot.urdf, robot.joints)
        self._rig, self._chain, self.knows_camera = rig, robot.chain, True
        self._mount = camera_mount(rig, robot)

    def plane(self, joints: Floats) -> Plane:
        rig, tool = self._rig, self._chain.pose(joints)
        camera = self._mount if rig.fixed_camera else tool @ self._mount
        origin = tool[:3, 3] if rig.fixed_camera else camera[:3] @ (0, 0, rig.marker_distance, 1)
        half_width = math.dist(origin, camera[:3, 3]) * FRAME_SHAPE[1] / 2 / rig.focal_length
        flips = np.array([[-1 if rig.mirrored else 1], [1]])
        return Plane(origin, half_width / rig.half_view * flips * camera[:3, :2].T)
