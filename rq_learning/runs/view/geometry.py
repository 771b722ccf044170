"""Where an arm's poses, and the points of its camera's image, lie in the picture."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.robot.chain import Chain, joints_carrying, moving_joints
from rq_learning.robot.urdf import link_parents, root_link
from rq_learning.tracking.task import Task


class Plane(NamedTuple):
    """The image, laid where the target is. The rows of `axes` are a metre of dPx and of dPy."""

    origin: Floats
    axes: Floats

    def placed(self, offsets: Floats) -> Floats:
        """Return the points in space of image offsets [m]."""
        return self.origin + offsets @ self.axes

    def along(self, vectors: Floats) -> Floats:
        """Return the image offsets [m] of vectors in space."""
        return vectors @ np.linalg.pinv(self.axes)


class Geometry:
    """With no description of the arm, all is drawn in the image, `depth` [m] before `frame`."""

    knows_camera = False  # whether `plane` follows the camera as the joints move
    labels = ("dPx [m]", "dPy [m]", "depth [m]")

    def __init__(self, frame: str = "", depth: float = 0.0) -> None:
        self.frame, self._depth = frame, depth

    def plane(self, joints: Floats) -> Plane:
        return Plane(np.array([0, 0, self._depth]), np.eye(2, 3))

    def spots(self, task: Task, observations: Floats) -> Floats:
        """Return the point that stands for each row."""
        return self.plane(np.empty(0)).placed(observations[:, :2])

    def skeleton(self, joints: Floats) -> Floats:
        """Return the base, each joint and the tool as rows; none if the arm is not described."""
        return np.empty((0, 3))


class JointPlane(Geometry):
    """An arm that is not described, drawn over its first two joints."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        first, second, *_ = (*task.labels[len(task.features) :], "")
        self.labels = (first, second, "")

    def spots(self, task: Task, observations: Floats) -> Floats:
        joints = task.split(observations)[1][:, :2]
        return np.pad(joints, ((0, 0), (0, 3 - joints.shape[1])))


class DescribedArm(Geometry):
    """An arm with a URDF. A pose is drawn `depth` [m] along the z axis of `camera` or its tool."""

    labels = ("x [m]", "y [m]", "z [m]")

    def __init__(
        self, urdf: str, joints: Sequence[str], camera: str | None = None, depth: float = 0.0
    ) -> None:
        super().__init__(root_link(urdf), depth)
        self._urdf, self._joints = urdf, tuple(joints)
        if camera in link_parents(urdf):
            self.knows_camera = set(joints) <= set(joints_carrying(urdf, camera))
        self._chain = Chain(urdf, joints, camera if self.knows_camera else None)

    def plane(self, joints: Floats) -> Plane:
        pose = self._chain.pose(joints)
        return Plane(pose[:3] @ (0, 0, self._depth, 1), pose[:3, :2].T)

    def spots(self, task: Task, observations: Floats) -> Floats:
        return np.array([self.plane(joints).origin for joints in task.split(observations)[1]])

    def skeleton(self, joints: Floats) -> Floats:
        poses = [chain.pose(joints[picked]) for picked, chain in self._partial_chains]
        return np.array([np.eye(4), *poses, self._chain.pose(joints)])[:, :3, 3]

    @functools.cached_property
    def _partial_chains(self) -> list[tuple[list[int], Chain]]:
        """From the base out, the chain that ends at each joint, and its joints' indices."""
        carried = {joint: link for link, (joint, _) in link_parents(self._urdf).items()}
        names = [name for name in moving_joints(self._urdf, self._joints) if name in self._joints]
        order = [self._joints.index(name) for name in names]
        return [
            (order[:count], Chain(self._urdf, names[:count], carried[name]))
            for count, name in enumerate(names, 1)
        ]
