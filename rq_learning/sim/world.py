"""The PyBullet world: the arm's dynamics, the ball, and rendering."""

import contextlib
import math
import tempfile
from typing import Any

import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.quiet import quiet
from rq_learning.robot import scara
from rq_learning.sim import kinematics
from rq_learning.sim.rig import BALL_RADIUS, IMAGE_SIZE, Rig
from rq_learning.vision.detection import make_detector
from rq_learning.vision.settings import DetectorSettings

with quiet(2):
    import pybullet

PHYSICS_STEP = 1 / 240  # [s]
_LIGHT: dict[str, Any] = {
    "lightDirection": (0.3, -0.4, 1.0),
    "lightAmbientCoeff": 0.65,
    "lightDiffuseCoeff": 0.35,
    "lightSpecularCoeff": 0.0,
}
# Where a bystander stands: look-at point [m], distance [m], yaw and pitch [°], for 0.55 m of reach.
_OVERVIEW = ((0.0, 0.2, 0.11), 1.0, 165.0, -24.0)


class World:
    """A SCARA with velocity motors over a table, and a red ball. Implements `Backend`."""

    def __init__(self, rig: Rig, image_size: int = IMAGE_SIZE, gui: bool = False) -> None:
        self.rig = rig
        self._image_size = image_size
        self._detector = make_detector(DetectorSettings())
        with quiet(1):
            self._client = pybullet.connect(pybullet.GUI if gui else pybullet.DIRECT)
        self._call("setGravity", 0, 0, -9.81)
        self._call("setTimeStep", PHYSICS_STEP)
        self._load_arm()
        table = sum(rig.link_lengths) + 2 * rig.half_view
        self._add_shape(
            pybullet.GEOM_BOX, (0.72, 0.76, 0.80), (0, 0, -0.01), halfExtents=(table, table, 0.01)
        )
        self._ball = self._add_shape(
            pybullet.GEOM_SPHERE, (0.9, 0.05, 0.05), (0, 0, BALL_RADIUS), radius=BALL_RADIUS
        )
        if gui:
            self._call("configureDebugVisualizer", pybullet.COV_ENABLE_GUI, 0)
            centre, distance, yaw, pitch = _OVERVIEW
            self._call("resetDebugVisualizerCamera", 0.6 * distance, yaw, pitch, centre)
        self.place(np.zeros(2))

    def place(self, joints: Floats) -> None:
        for index, angle in zip(self._motors, joints, strict=True):
            self._call("resetJointState", self._arm, index, angle, 0.0)
        self._read_joints()

    def move(self, velocities: Floats, duration: float) -> None:
        self._call(
            "setJointMotorControlArray",
            self._arm,
            self._motors,
            pybullet.VELOCITY_CONTROL,
            targetVelocities=velocities.tolist(),
            forces=self._efforts,
        )
        for _ in range(round(duration / PHYSICS_STEP)):
            pybullet.stepSimulation(self._client)
        self._read_joints()

    def measure(self, target: Floats) -> Floats | None:
        frame = self.frame(target)
        found = self._detector.find(frame)
        return found and self.rig.measured(found, frame.shape)

    def frame(self, target: Floats | None) -> Pixels:
        """Return what the camera sees of a ball at `target`; None hides the ball."""
        x, y, height = self._call(
            "getLinkState", self._arm, self._optical_frame, computeForwardKinematics=True
        )[4]
        heading = kinematics.camera_heading(self.rig, self.joints)
        up = (-math.sin(heading), math.cos(heading), 0)
        view = pybullet.computeViewMatrix((x, y, height), (x, y, 0), up)
        field = 2 * math.degrees(math.atan(self.rig.half_view / (height - BALL_RADIUS)))
        lens = list(pybullet.computeProjectionMatrixFOV(field, 1, 0.01, 1))
        # The renderer samples each pixel at a corner; shift the axis onto the image's centre.
        lens[8] = lens[9] = 1 / self._image_size
        image = self._render(target, self._image_size, self._image_size, view, lens)
        return np.ascontiguousarray(image[:, ::-1] if self.rig.mirrored else image)

    def overview(
        self, target: Floats, width: int = 480, height: int = 360, camera: Any = None
    ) -> Pixels:
        """Return the whole scene as a bystander sees it, or a `camera`: its view and its lens."""
        centre, distance, yaw, pitch = _OVERVIEW
        distance *= max(1, sum(self.rig.link_lengths) / sum(scara.link_lengths()))
        view, lens = camera or (
            pybullet.computeViewMatrixFromYawPitchRoll(centre, distance, yaw, pitch, 0, 2),
            pybullet.computeProjectionMatrixFOV(40, width / height, 0.1, 10),
        )
        return np.ascontiguousarray(self._render(target, width, height, view, lens))

    def show(self, joints: Floats, target: Floats) -> None:
        """Update the window, unless the user has closed it."""
        with contextlib.suppress(pybullet.error):
            self.place(joints)
            self._place_ball(target)

    def close(self) -> None:
        if pybullet.isConnected(self._client):
            with quiet(1):
                pybullet.disconnect(self._client)
        self._client = -1  # PyBullet hands the old number to the next client

    def _call(self, name: str, *arguments: Any, **options: Any) -> Any:
        return getattr(pybullet, name)(*arguments, physicsClientId=self._client, **options)

    def _load_arm(self) -> None:
        with tempfile.NamedTemporaryFile("w", suffix=".urdf") as file:
            file.write(scara.scara_urdf(self.rig.link_lengths))
            file.flush()
            flags = pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_MATERIAL_COLORS_FROM_MTL
            with quiet(1):  # it remarks on the root's missing inertia
                self._arm = self._call("loadURDF", file.name, useFixedBase=True, flags=flags)
        count = self._call("getNumJoints", self._arm)
        infos = [self._call("getJointInfo", self._arm, index) for index in range(count)]
        index_of = {info[1].decode(): info[0] for info in infos}
        self._motors = [index_of[name] for name in scara.JOINTS]
        self._efforts = [infos[index][10] for index in self._motors]
        self._optical_frame = index_of["camera_optical_joint"]

    def _add_shape(
        self, kind: int, colour: tuple[float, ...], position: tuple[float, ...], **size: Any
    ) -> int:
        shape = self._call("createVisualShape", kind, rgbaColor=(*colour, 1), **size)
        return int(self._call("createMultiBody", 0, -1, shape, position))

    def _read_joints(self) -> None:
        states = self._call("getJointStates", self._arm, self._motors)
        self.joints = np.array([state[0] for state in states])
        self.velocities = np.array([state[1] for state in states])

    def _place_ball(self, target: Floats | None) -> None:
        ball = (0, 0, -1) if target is None else (*target, BALL_RADIUS)
        self._call("resetBasePositionAndOrientation", self._ball, ball, (0, 0, 0, 1))

    def _render(
        self, target: Floats | None, width: int, height: int, view: Any, lens: Any
    ) -> Pixels:
        self._place_ball(target)
        return bullet_picture(self._client, width, height, view, lens)


def bullet_picture(client: int, width: int, height: int, view: Any, lens: Any) -> Pixels:
    """Return what a camera with those matrices sees of a PyBullet client's world."""
    rgba = pybullet.getCameraImage(
        *(width, height, view, lens),
        renderer=pybullet.ER_TINY_RENDERER,
        flags=pybullet.ER_NO_SEGMENTATION_MASK,
        physicsClientId=client,
        **_LIGHT,
    )[2]
    if isinstance(rgba, tuple):  # from a PyBullet built without numpy, as pip compiles it
        rgba = bytearray(rgba)  # numpy alone takes as long over a tuple as the rendering did
    return np.asarray(rgba, np.uint8).reshape(height, width, 4)[..., :3]
