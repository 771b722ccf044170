"""An arm in space, its camera and its marker as time passes."""

import math
from typing import Any

import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.sim.motions import make_motion
from rq_learning.sim.spatial import lens
from rq_learning.sim.spatial.motions import marker_motion
from rq_learning.sim.spatial.motors import Motors
from rq_learning.sim.spatial.poses import pose, sideways
from rq_learning.sim.spatial.robots import Robot
from rq_learning.sim.spatial.settings import SpatialRig
from rq_learning.sim.stage import Stage

OVERHEAD = (0.55, 2.4)  # a fixed camera's aim ahead of the base and its distance, in arm's lengths
TOOL_MARK_SIZE = 0.03  # [m]
RED, GREEN = (230, 13, 13), (13, 200, 13)


def camera_mount(rig: SpatialRig, robot: Robot) -> Floats:
    """Return the camera's pose in the tool's frame or, if it is fixed, in the base's."""
    rng = np.random.default_rng(rig.mount_seed)
    offset, tilt, turn = rng.uniform(0, (rig.mount_offset, rig.mount_tilt, math.tau))
    askew = pose(sideways(offset, rng), sideways(tilt, rng)) @ pose(turn=(0, 0, turn))
    tool, over = robot.chain.pose(robot.start), pose(turn=(math.pi, 0, 0))
    if rig.fixed_camera:
        ahead, distance = np.multiply(OVERHEAD, sum(rig.link_lengths))
        return pose((0, ahead, tool[2, 3])) @ over @ askew @ pose((0, 0, -distance))
    return over @ askew if _points_back(robot) else askew


def _points_back(robot: Robot) -> bool:
    """Whether the tool's z axis points at the last joint but one, rather than away from it."""
    tool, jacobian = robot.chain.pose(robot.start), robot.chain.jacobian(robot.start)
    levers = np.cross(jacobian[:3].T, jacobian[3:].T)  # from each joint's axis to the tool
    return bool(levers[-2:].sum(axis=0) @ tool[:3, 2] < -1e-3)


class SpatialScene(Stage):
    """The camera rides on the tool, and sees an ArUco marker.

    Commands are the velocities of `robot.joints` or, if it is `positional`, their positions.
    """

    arm: Motors

    def __init__(
        self,
        rig: SpatialRig,
        robot: Robot,
        period: float,
        path_rng: np.random.Generator,
        noise_rng: np.random.Generator,
        positional: bool = False,
    ) -> None:
        self.rig, self.robot, self.mount = rig, robot, camera_mount(rig, robot)
        self.goal = pose((0, 0, rig.marker_distance))  # of the marker, in the camera
        arm = Motors(robot, rig, positional)
        super().__init__(arm, self._target(path_rng), rig, period, noise_rng, positional)
        self._record()

    @property
    def tip(self) -> Floats:
        """Where the marker would be [m], if the arm held it perfectly."""
        return (self.camera @ self.goal)[:3, 3]

    def advance(self, duration: float) -> None:
        super().advance(duration)
        self._record()

    def sighting(self) -> Floats:
        """Return the corners of the target, and of any mark on the tool, late and noisy."""
        return self._shown + self.jitter(self.rig.pixel_noise, self._shown.shape)

    def frame(self, hidden: bool = False) -> Pixels:
        """Return the camera's frame, without the target if that is `hidden`."""
        return lens.rendered(list(zip(self.pictures(), self.sighting(), strict=True))[hidden:])

    def _target(self, rng: np.random.Generator) -> Any:
        return marker_motion(self.rig, self.robot, self.mount @ self.goal, rng)

    def pictures(self) -> list[Pixels]:
        """Return what each mark looks like."""
        return [lens.marker_picture()]

    def _look(self, tool: Floats) -> list[Floats]:
        """Place the camera and the marker in the base, and return each mark's true corners."""
        self.camera, self.marker = tool @ self.mount, self.target.pose
        return [self._corners(self.marker, self.rig.marker_size)]

    def _corners(self, mark: Floats, side: float) -> Floats:
        return lens.projected(self.rig, np.linalg.inv(self.camera) @ mark, side)

    def _record(self) -> None:
        self.tool = self.robot.chain.pose(self.arm.links)
        self.corners = np.array(self._look(self.tool))
        self._shown = self.late(self.corners)


class FixedCameraScene(SpatialScene):
    """The camera stands over the SCARA. It sees a red disc, and a green dot on the tool."""

    @property
    def tip(self) -> Floats:
        return self.tool[:3, 3]

    def _target(self, rng: np.random.Generator) -> Any:
        return make_motion(self.rig, rng)

    def pictures(self) -> list[Pixels]:
        return [lens.disc_picture(RED), lens.disc_picture(GREEN)]

    def _look(self, tool: Floats) -> list[Floats]:
        self.camera = self.mount
        self.marker = pose((*self.target.position, tool[2, 3]), (math.pi, 0, 0))
        marks = ((self.marker, self.rig.marker_size), (tool, TOOL_MARK_SIZE))
        return [self._corners(*mark) for mark in marks]


def scene_class(rig: SpatialRig) -> type[SpatialScene]:
    """Return the kind of scene that the rig asks for."""
    return FixedCameraScene if rig.fixed_camera else SpatialScene
