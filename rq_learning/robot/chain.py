"""Where the tool is, and how the joints move it, by PyBullet's kinematics.

PyBullet is a dependency already. Pinocchio's wheels bring a numpy of their own choice, and KDL has
no URDF reader for Python in ROS 2.
"""

import tempfile
import weakref
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.quiet import quiet
from rq_learning.robot.urdf import described_axes, link_parents, robot_element
from rq_learning.settings import require_known

with quiet(2):
    import pybullet


def moving_joints(urdf: str, joints: Sequence[str] = ()) -> tuple[str, ...]:
    """Return, from the base out, all moving joints up to the last of `joints`.

    With no `joints`, those of the longest chain, short of where it forks into fingers.
    """
    axes = described_axes(urdf)
    for name in joints:
        require_known(name, axes, "moving joint")
    paths = {tuple(name for name in path if name in axes) for path in _paths(urdf).values()}
    if joints:
        holding = [path for path in paths if set(joints) <= set(path)]
        if not holding:
            raise InputError(f"joints {list(joints)} do not lie on one chain of the URDF")
        return min(holding, key=len)
    longest = [path for path in paths if len(path) == max(map(len, paths))]
    shared = tuple(names[0] for names in zip(*longest, strict=True) if len(set(names)) == 1)
    if not shared:
        raise InputError("the robot description has no single chain of moving joints")
    return shared


def joints_carrying(urdf: str, link: str) -> tuple[str, ...]:
    """Return the moving joints from the base out to a link."""
    axes, paths = described_axes(urdf), _paths(urdf)
    require_known(link, paths, "tool link")
    return tuple(name for name in paths[link] if name in axes)


class Chain:
    """The tool's pose in the URDF's root link, for the positions of `joints` in that order.

    Other joints stay at 0. `tool` is a link; by default the farthest that is fixed to the last
    joint. The description's meshes need not exist.
    """

    def __init__(self, urdf: str, joints: Sequence[str], tool: str | None = None) -> None:
        self.joints = tuple(joints)
        moving, paths = moving_joints(urdf, joints), _paths(urdf)
        axes = described_axes(urdf)
        held = [link for link, path in paths.items() if moving[-1] in path]
        rigid = [link for link in held if sum(name in axes for name in paths[link]) == len(moving)]
        if tool is not None:
            require_known(tool, held, "tool link")
        kept = {name for link in ([tool] if tool else rigid) for name in paths[link]}
        with quiet(1):
            self._client = pybullet.connect(pybullet.DIRECT)
        weakref.finalize(self, pybullet.disconnect, self._client)
        self._body = self._load(_skeleton(urdf, kept, self.joints))
        infos = [self._call("getJointInfo", index) for index in range(len(kept))]
        index_of = {info[1].decode(): info[0] for info in infos}
        self._indices = [index_of[name] for name in self.joints]
        self._columns = np.argsort(np.argsort(self._indices))
        places = {
            link: self._call("getLinkState", index_of[paths[link][-1]])[0]
            for link in ([tool] if tool else sorted(rigid, key=lambda link: -len(paths[link])))
        }
        wrist = np.array(self._call("getLinkState", index_of[moving[-1]])[0])
        self.tool = max(places, key=lambda link: round(np.linalg.norm(places[link] - wrist), 6))
        self._tool = index_of[paths[self.tool][-1]]

    def pose(self, positions: Floats) -> Floats:
        """Return the tool's 4×4 transform."""
        self._call("resetJointStatesMultiDof", self._indices, positions[:, None].tolist())
        place, turn = self._call("getLinkState", self._tool, computeForwardKinematics=True)[:2]
        pose = np.eye(4)
        pose[:3, :3] = np.reshape(pybullet.getMatrixFromQuaternion(turn), (3, 3))
        pose[:3, 3] = place
        return pose

    def jacobian(self, positions: Floats) -> Floats:
        """Return the tool's velocity [m/s] and spin [rad/s], in the root's axes, a joint: 6×n."""
        outwards, rest = positions[np.argsort(self._indices)].tolist(), [0.0] * len(positions)
        parts = self._call("calculateJacobian", self._tool, (0, 0, 0), outwards, rest, rest)
        return np.array(parts[0] + parts[1])[:, self._columns]

    def screws(self) -> dict[int, tuple[float, ...]]:
        """Return each joint's twist in the tool's frame at zero, by index from the base out."""
        zero = np.zeros(len(self.joints))
        twists = (self.jacobian(zero).T.reshape(-1, 2, 3) @ self.pose(zero)[:3, :3]).reshape(-1, 6)
        outwards = np.argsort(self._indices).tolist()
        return {joint: tuple(twists[joint].round(9).tolist()) for joint in outwards}

    def _call(self, name: str, *arguments: Any, **options: Any) -> Any:
        function = getattr(pybullet, name)
        return function(self._body, *arguments, physicsClientId=self._client, **options)

    def _load(self, urdf: str) -> int:
        with tempfile.NamedTemporaryFile("w", suffix=".urdf", encoding="utf-8") as file, quiet(1):
            file.write(urdf)
            file.flush()
            try:
                body = pybullet.loadURDF(file.name, useFixedBase=True, physicsClientId=self._client)
            except pybullet.error:
                raise InputError("the robot description's chain cannot be read") from None
        return int(body)


def _paths(urdf: str) -> dict[str, tuple[str, ...]]:
    """Return, for each link but the root, the joints from the root to it."""
    parents, paths = link_parents(urdf), {}
    for link in parents:
        path, upper = list[str](), link
        while upper in parents:
            joint, upper = parents[upper]
            path.append(joint)
            if len(path) > len(parents):
                raise InputError(f"the robot description has a loop through {joint}")
        paths[link] = tuple(reversed(path))
    return paths


def _skeleton(urdf: str, kept: set[str], moving: tuple[str, ...]) -> str:
    """Return a URDF of the `kept` joints' geometry alone, in which only `moving` move."""
    robot, links = ElementTree.Element("robot", name="chain"), {}
    for joint in robot_element(urdf).iterfind("joint"):
        if (name := joint.get("name", "")) not in kept:
            continue
        kind = joint.attrib["type"] if name in moving else "fixed"
        copy = ElementTree.SubElement(robot, "joint", name=name, type=kind)
        ElementTree.SubElement(copy, "limit", lower="-1", upper="1", effort="1", velocity="1")
        for tag in ("parent", "child"):
            link = next(joint.iterfind(tag)).get("link", "")
            links[link] = ElementTree.SubElement(copy, tag, link=link)
        place, turn = (_vector(joint, "origin", key, "0 0 0") for key in ("xyz", "rpy"))
        axis = _vector(joint, "axis", "xyz", "1 0 0") if name in moving else np.ones(3)
        if not axis.any():
            raise InputError(f"joint {name} has no direction in the robot description")
        ElementTree.SubElement(copy, "origin", xyz=_text(place), rpy=_text(turn))
        ElementTree.SubElement(copy, "axis", xyz=_text(axis / np.linalg.norm(axis)))
    for link in links:
        ElementTree.SubElement(robot, "link", name=link)
    return ElementTree.tostring(robot, encoding="unicode")


def _vector(joint: ElementTree.Element, tag: str, key: str, default: str) -> Floats:
    text = next((each.get(key, default) for each in joint.iterfind(tag)), default)
    try:
        return np.asarray_chkfinite(text.split(), np.float64).reshape(3)
    except ValueError:
        raise InputError(f"the {tag} of {joint.get('name')} is not three numbers") from None


def _text(vector: Floats) -> str:
    return " ".join(map(str, vector.tolist()))
