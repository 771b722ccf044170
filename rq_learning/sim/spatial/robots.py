"""The arms that the simulator knows by name, and a user's own."""

import os
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pybullet_data

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.paths import user_path
from rq_learning.robot import scara
from rq_learning.robot.chain import Chain, moving_joints
from rq_learning.robot.urdf import described_axes, lacks_range, robot_element
from rq_learning.share import share_path
from rq_learning.sim.spatial.settings import ROBOTS, SCARA, SpatialRig

MAX_JOINTS = 8
_LEVER = 0.3  # [m] at which a turn of the tool counts as much as a shift
_START_CANDIDATES = 300


class _Known(NamedTuple):
    file: str | Path  # in pybullet_data, unless it is absolute
    start: tuple[float, ...]
    tool: str | None = None
    locked: tuple[str, ...] = ()


_KNOWN = {
    "panda": _Known("franka_panda/panda.urdf", (0, -0.2, 0, -2.0, 0, 1.8, 0.0), "panda_hand"),
    "iiwa": _Known("kuka_iiwa/model.urdf", (0, 0.3, 0, -1.5, 0, 1.0, 0)),
    "xarm6": _Known("xarm/xarm6_robot.urdf", (0, -0.3, -1.1, 0, 1.4, 0)),
    # A turning base, three parallel joints and a roll, as most hobby arms have.
    "five-joint": _Known("xarm/xarm6_robot.urdf", (0, -0.3, -1.1, 1.4, 0), locked=("joint4",)),
    "pan-tilt": _Known(share_path("urdf/pan_tilt.urdf"), (0, 0)),
}


class Robot:
    """An arm's `urdf`, in which only its `joints` move, with their `axes`, `chain` and `start`.

    `joints` picks some of the description's; by default its longest chain.
    """

    def __init__(self, rig: SpatialRig, joints: tuple[str, ...] = ()) -> None:
        known = _KNOWN.get(rig.robot, _Known("", ()))
        if rig.robot == SCARA:
            path, text = share_path("urdf/scara.urdf"), scara.scara_urdf(rig.link_lengths)
        else:
            named = Path(pybullet_data.getDataPath(), known.file)
            path = named if known.file else user_path(rig.robot)
            text = _read(path)
        usual = tuple(name for name in moving_joints(text, joints) if name not in known.locked)
        self.joints = joints or usual
        if len(self.joints) > MAX_JOINTS:
            raise InputError(f"{rig.robot} has {len(self.joints)} joints; name up to {MAX_JOINTS}")
        self.urdf = _standalone(text, self.joints, Path(path).absolute().parent)
        axes = described_axes(self.urdf)
        self.axes = tuple(axes[name] for name in self.joints)
        for axis in filter(lacks_range, self.axes):
            raise InputError(f"joint {axis.name} of {rig.robot} has no range")
        self.lower, self.upper = np.array([(axis.lower, axis.upper) for axis in self.axes]).T
        self.scales = np.array([axis.scale for axis in self.axes])
        self.chain = Chain(self.urdf, self.joints, known.tool if self.joints == usual else None)
        given = rig.start_positions or (known.start if self.joints == usual else ())
        self.start = np.array(given, np.float64) if given else self._roomy_pose()
        if len(self.start) != len(self.axes) or (self.start != self.within(self.start)).any():
            raise InputError(f"start_positions must be within the limits of {list(self.joints)}")

    def within(self, positions: Floats, margin: float = 0.0) -> Floats:
        """Return the nearest positions that are `margin` [rad] inside the limits."""
        gap = np.minimum(margin * self.scales, (self.upper - self.lower) / 2)
        return np.minimum(np.maximum(positions, self.lower + gap), self.upper - gap)

    def dexterity(self, positions: Floats) -> float:
        """Return the tool's speed [m/rad] in its worst direction; 0 at a singular pose."""
        jacobian = self.chain.jacobian(positions) * self.scales
        jacobian[3:] *= _LEVER
        return float(np.linalg.svd(jacobian, compute_uv=False)[-1])

    def _roomy_pose(self) -> Floats:
        """Return a dexterous pose in the middle of the ranges, if possible above the base."""
        low, high = np.maximum(self.lower, -np.pi), np.minimum(self.upper, np.pi)
        shares = np.random.default_rng(0).uniform(0.2, 0.8, (_START_CANDIDATES, len(low)))
        shares[:, 0] = 0.5
        return max(
            (self.within(each) for each in low + shares * (high - low)),
            key=lambda each: (self.chain.pose(each)[2, 3] > _LEVER / 2, self.dexterity(each)),
        )


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(
            f"robot must be one of {', '.join(ROBOTS)}, or a URDF; {path}: {error.strerror}"
        ) from None


def _standalone(urdf: str, joints: tuple[str, ...], folder: Path) -> str:
    """Fix the other joints, and give the meshes that lie near the file their whole path."""
    robot = ElementTree.Element("robot", name=robot_element(urdf).get("name", "robot"))
    robot.extend(part for part in robot_element(urdf) if part.tag in ("material", "link", "joint"))
    for joint in robot.iterfind("joint"):
        if joint.get("name") not in joints:
            joint.set("type", "fixed")
        for mimic in joint.findall("mimic"):
            joint.remove(mimic)
    for link in robot.iterfind(
        "link"
    ):  # only its looks count; rviz and KDL find fault with the rest
        link[:] = link.findall("visual")
    for mesh in robot.iter("mesh"):
        name = mesh.get("filename", "").removeprefix("package://")
        places = (each / name for each in (folder, *folder.parents))
        if found := next(filter(os.path.isfile, places), None):
            mesh.set("filename", f"file://{found}")
    return ElementTree.tostring(robot, encoding="unicode")
