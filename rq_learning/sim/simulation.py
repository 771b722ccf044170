"""What the simulator node runs: the SCARA over its table, or any arm in space."""

from abc import ABC, abstractmethod

import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.robot import scara
from rq_learning.sim.camera import CameraSettings
from rq_learning.sim.rig import BALL_RADIUS
from rq_learning.sim.scene import Scene
from rq_learning.sim.spatial.poses import rotation_vector
from rq_learning.sim.spatial.robots import Robot
from rq_learning.sim.spatial.scene import SpatialScene, scene_class
from rq_learning.sim.world import World


class Simulation(ABC):
    """A `scene` of the arm that `urdf` describes, and what its camera sees."""

    scene: Scene | SpatialScene
    urdf: str
    encoding = "rgb8"  # of its frames, by ROS's name

    @abstractmethod
    def frame(self, hidden: bool) -> Pixels:
        """Return the camera's frame, without the target if that is `hidden`."""

    @abstractmethod
    def points(self) -> tuple[Floats, Floats]:
        """Return where the target would be if the arm held it perfectly, and where it is [m]."""

    @abstractmethod
    def velocities(self) -> Floats:
        """Return the joints' velocities."""

    def turns_and_camera(self) -> Floats:
        """Return the rest of the ground truth, if the scene has more."""
        return np.empty(0)

    def close(self) -> None:  # noqa: B027
        """Free what it holds."""


class TableSimulation(Simulation):
    """The SCARA with a camera at its tip, in PyBullet."""

    scene: Scene

    def __init__(
        self,
        rig: CameraSettings,
        period: float,
        path_rng: np.random.Generator,
        noise_rng: np.random.Generator,
    ) -> None:
        self._world = World(rig, rig.image_size)
        self.scene = Scene(self._world, period, path_rng, noise_rng)
        self.urdf = scara.scara_urdf(rig.link_lengths)

    def frame(self, hidden: bool) -> Pixels:
        shaken = self.scene.target.position + self.scene.noise()
        return self.scene.late(self._world.frame(None if hidden else shaken))

    def points(self) -> tuple[Floats, Floats]:
        tip, ball = self.scene.tip, self.scene.target.position
        return np.append(tip, BALL_RADIUS), np.append(ball, BALL_RADIUS)

    def velocities(self) -> Floats:
        return self._world.velocities

    def close(self) -> None:
        self._world.close()


class SpatialSimulation(Simulation):
    """An arm and a marker, or the SCARA under a fixed camera.

    Frames have a byte a pixel. In RGB they would overflow Fast DDS's 512 kB of shared memory.
    """

    scene: SpatialScene

    def __init__(
        self,
        rig: CameraSettings,
        robot: Robot,
        period: float,
        path_rng: np.random.Generator,
        noise_rng: np.random.Generator,
        positional: bool,
    ) -> None:
        self.scene = scene_class(rig)(rig, robot, period, path_rng, noise_rng, positional)
        self.urdf, self.encoding = robot.urdf, "bayer_rggb8" if rig.fixed_camera else "mono8"

    def frame(self, hidden: bool) -> Pixels:
        rgb = self.scene.frame(hidden)
        raw = rgb[..., 1].copy()
        if self.encoding != "mono8":
            raw[::2, ::2], raw[1::2, 1::2] = rgb[::2, ::2, 0], rgb[1::2, 1::2, 2]
        return raw

    def points(self) -> tuple[Floats, Floats]:
        return self.scene.tip, self.scene.marker[:3, 3]

    def velocities(self) -> Floats:
        return self.scene.arm.velocities

    def turns_and_camera(self) -> Floats:
        marker, camera = self.scene.marker, self.scene.camera
        return np.concatenate([rotation_vector(marker), camera[:3, 3], rotation_vector(camera)])
