"""Reading a URDF, and stretching the SCARA's to other link lengths."""

import functools
import math
from typing import NamedTuple
from xml.etree import ElementTree

from rq_learning.errors import InputError
from rq_learning.share import share_path

JOINTS = ("joint1", "joint2")
# Each link's length is the offset of the joint at its far end.
_END_JOINTS = {"link1": "joint2", "link2": "camera_mount"}


class JointLimit(NamedTuple):
    """Position [rad] and speed [rad/s] limits; infinite where there is none."""

    lower: float
    upper: float
    velocity: float


@functools.cache
def scara_urdf(lengths: tuple[float, ...] | None = None) -> str:
    """Return the SCARA's URDF, with other link lengths [m] if given."""
    robot = ElementTree.parse(share_path("urdf/scara.urdf")).getroot()
    for (link, joint), length in zip(_END_JOINTS.items(), lengths or (), strict=False):
        parts = f"link[@name='{link}']"
        for path, attribute, x in (
            (f"joint[@name='{joint}']/origin", "xyz", length),
            (f"{parts}/*[@name='end']/origin", "xyz", length),
            (f"{parts}/*[@name='span']/origin", "xyz", length / 2),
            (f"{parts}/*[@name='span']/geometry/box", "size", length),
            (f"{parts}/inertial/origin", "xyz", length / 2),
        ):
            for element in robot.iterfind(path):
                element.set(attribute, " ".join([str(x), *element.attrib[attribute].split()[1:]]))
    return ElementTree.tostring(robot, encoding="unicode")


@functools.cache
def link_lengths() -> tuple[float, ...]:
    """Return the default SCARA's link lengths [m]."""
    robot = ElementTree.fromstring(scara_urdf())
    return tuple(
        float(origin.attrib["xyz"].split()[0])
        for joint in _END_JOINTS.values()
        for origin in robot.iterfind(f"joint[@name='{joint}']/origin")
    )


def joint_limits(urdf: str) -> dict[str, JointLimit]:
    """Return the limits of each moving joint in a URDF."""
    limits = {}
    try:
        for joint in ElementTree.fromstring(urdf).iterfind("joint"):
            kind = joint.get("type")
            if kind not in ("revolute", "prismatic", "continuous"):
                continue
            given = next((limit.attrib for limit in joint.iterfind("limit")), {})
            lower, upper = float(given.get("lower", 0)), float(given.get("upper", 0))
            if kind == "continuous":
                lower, upper = -math.inf, math.inf
            # Exporters write velocity="0" for "not known".
            velocity = float(given.get("velocity", 0)) or math.inf
            limits[joint.attrib["name"]] = JointLimit(lower, upper, velocity)
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise InputError(f"the robot description is not a valid URDF ({error})") from None
    return limits


@functools.cache
def scara_limits() -> tuple[JointLimit, ...]:
    """Return the default SCARA's limits, in the order of `JOINTS`."""
    limits = joint_limits(scara_urdf())
    return tuple(limits[name] for name in JOINTS)
