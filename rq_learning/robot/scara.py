"""The SCARA's URDF, stretched to other link lengths."""

import functools
from xml.etree import ElementTree

from rq_learning.robot.axis import Axis
from rq_learning.robot.urdf import described_axes
from rq_learning.share import share_path

JOINTS = ("joint1", "joint2")
# Each link's length is the offset of the joint at its far end.
_END_JOINTS = {"link1": "joint2", "link2": "camera_mount"}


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


@functools.cache
def scara_axes() -> dict[str, Axis]:
    """Return the default SCARA's joints, in the order of `JOINTS`."""
    return described_axes(scara_urdf())


def largest_move(lengths: tuple[float, ...], step_angle: float) -> float:
    """Return K of Eq. 19: how far the outstretched tip moves when both joints turn a step."""
    inner, outer = lengths
    return (inner + 2 * outer) * step_angle
