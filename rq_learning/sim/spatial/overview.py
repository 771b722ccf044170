"""An arm in space as a bystander sees it, beside what its camera sees."""

import os
import tempfile
import weakref
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from rq_learning.arrays import Floats, Pixels
from rq_learning.quiet import quiet
from rq_learning.sim.spatial import lens
from rq_learning.sim.spatial.scene import SpatialScene
from rq_learning.sim.world import bullet_picture, pybullet

WIDTH, HEIGHT = 320, 240  # of each half
_YAW, _PITCH, _FIELD = 40.0, -28.0, 40.0  # [°]


class Overview:
    """Draws with PyBullet's software renderer, which is too slow for the camera itself."""

    def __init__(self, scene: SpatialScene) -> None:
        with quiet(1):
            self._client = pybullet.connect(pybullet.DIRECT)
        weakref.finalize(self, pybullet.disconnect, self._client)
        with tempfile.NamedTemporaryFile("w", suffix=".urdf", encoding="utf-8") as file, quiet(1):
            file.write(_drawable(scene.robot.urdf))
            file.flush()
            flags = pybullet.URDF_USE_MATERIAL_COLORS_FROM_MTL
            self._arm = self._call("loadURDF", file.name, useFixedBase=True, flags=flags)
        count = self._call("getNumJoints", self._arm)
        names = [self._call("getJointInfo", self._arm, n)[1].decode() for n in range(count)]
        self._motors = [names.index(name) for name in scene.robot.joints]
        self._camera = self._box((0.025, 0.02, 0.015), (0.1, 0.42, 0.75))
        points = np.array([np.zeros(3), scene.tool[:3, 3], scene.marker[:3, 3]])
        low, high = points.min(axis=0), points.max(axis=0)
        middle, distance = (low + high) / 2 + (0, 0, 0.1), 0.3 + 1.4 * np.linalg.norm(high - low)
        self._view = pybullet.computeViewMatrixFromYawPitchRoll(
            middle, distance, _YAW, _PITCH, 0, 2
        )
        self._lens = pybullet.computeProjectionMatrixFOV(_FIELD, WIDTH / HEIGHT, 0.05, 20)

    def picture(self, scene: SpatialScene) -> Pixels:
        """Return both views, side by side, with the marker's goal outlined in the camera's."""
        self._call("resetJointStatesMultiDof", self._arm, self._motors, scene.arm.links[:, None])
        self._place(self._camera, scene.camera)
        outside = bullet_picture(self._client, 2 * WIDTH, 2 * HEIGHT, self._view, self._lens).copy()
        outside[(outside == 255).all(axis=2)] = lens.BACKGROUND
        lens.draw(outside, scene.pictures()[0], self._seen(scene.marker, scene.rig.marker_size))
        inside = scene.frame()
        if not scene.rig.fixed_camera:
            goal = lens.projected(scene.rig, scene.goal, scene.rig.marker_size)
            cv2.polylines(inside, [goal.round().astype(np.int32)], True, (0, 200, 0), 4)
        both = np.hstack([outside, inside])
        return np.asarray(cv2.resize(both, (2 * WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))

    def _seen(self, mark: Floats, side: float) -> Floats:
        """Return a mark's corners in the bystander's picture, before that is halved."""
        points = np.column_stack([side * lens.SQUARE, np.ones(4)]) @ mark.T
        clip = points @ np.reshape(self._view, (4, 4)) @ np.reshape(self._lens, (4, 4))
        return (clip[:, :2] / clip[:, 3:] * (1, -1) + 1) * (WIDTH, HEIGHT)

    def _call(self, name: str, *arguments: Any, **options: Any) -> Any:
        return getattr(pybullet, name)(*arguments, physicsClientId=self._client, **options)

    def _box(self, half: tuple[float, ...], colour: tuple[float, ...]) -> int:
        shape = self._call(
            "createVisualShape", pybullet.GEOM_BOX, halfExtents=half, rgbaColor=(*colour, 1)
        )
        return int(self._call("createMultiBody", 0, -1, shape))

    def _place(self, body: int, pose: Floats) -> None:
        turn = Rotation.from_matrix(pose[:3, :3]).as_quat()
        self._call("resetBasePositionAndOrientation", body, pose[:3, 3], turn)


def _drawable(urdf: str) -> str:
    """Leave out the meshes that are missing: PyBullet refuses those."""
    robot = ElementTree.fromstring(urdf.replace("file://", ""))
    for link in robot.iterfind("link"):
        for part in list(link):
            meshes = (mesh.get("filename", "") for mesh in part.iter("mesh"))
            if not all(map(os.path.isfile, meshes)):
                link.remove(part)
    return ElementTree.tostring(robot, encoding="unicode")
