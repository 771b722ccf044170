"""The moving joints of a URDF, with the tightest of the limits that it gives them."""

import math
from collections.abc import Iterator
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, TreeBuilder

from rq_learning.errors import InputError
from rq_learning.robot.axis import METRES, RADIANS, Axis

MAX_CHARACTERS = 16 << 20
_UNITS = {"revolute": RADIANS, "continuous": RADIANS, "prismatic": METRES}


class _Reader(HTMLParser):
    """As lenient as ROS's own reader.

    XML parsers, and the URDF libraries built on them, refuse much that real descriptions have: a
    blank first line, an undeclared prefix, `--` in a comment, a bare `&`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.tree, self.open_tags = TreeBuilder(), list[str]()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.open_tags.append(tag)
        self.tree.start(tag, {name: value or "" for name, value in attrs})

    def handle_endtag(self, tag: str) -> None:
        if self.open_tags[-1:] != [tag]:
            raise ValueError(f"line {self.getpos()[0]} closes {tag}, which is not open")
        self.tree.end(self.open_tags.pop())

    def handle_data(self, data: str) -> None:
        self.tree.data(data)

    def set_cdata_mode(self, *_: object, **__: object) -> None:
        """Read Gazebo's <script> as any other element."""


def described_axes(urdf: str) -> dict[str, Axis]:
    """Return the moving joints by name. One that should have a range and has none gets 0 to 0."""
    if len(urdf) > MAX_CHARACTERS:
        raise InputError(f"the robot description has more than {MAX_CHARACTERS >> 20} MiB")
    try:
        robot = robot_element(urdf)
        axes = {
            joint.attrib["name"]: _axis(joint)
            for joint in robot.iterfind("joint")
            if joint.get("type") in _UNITS
        }
        for joint in robot.iterfind("ros2_control/joint"):
            if (name := joint.attrib["name"]) in axes:
                for limits in _interface_limits(joint):
                    axes[name] = narrowed_range(axes[name], limits)
    except (AssertionError, KeyError, ValueError) as error:  # HTMLParser asserts
        cause = f"a joint has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"the robot description is not a valid URDF ({cause})") from None
    return axes


def lacks_range(axis: Axis) -> bool:
    """Whether the URDF's range is the 0 to 0 that exporters write for "not known"."""
    return axis.lower == axis.upper == 0


def narrowed_range(axis: Axis, other: Axis) -> Axis:
    """Narrow `axis`; if it lacks a range, a whole range of `other` takes its place."""
    if lacks_range(axis) and math.isfinite(other.upper - other.lower):
        axis = axis._replace(lower=other.lower, upper=other.upper)
    elif lacks_range(axis):
        other = other._replace(lower=0, upper=0)
    return axis.narrowed(other)


def link_parents(urdf: str) -> dict[str, tuple[str, str]]:
    """Return, for each link but the root, the joint that carries it and that joint's parent."""
    return {
        child.get("link", ""): (joint.get("name", ""), parent.get("link", ""))
        for joint in robot_element(urdf).iterfind("joint")
        for child in joint.iterfind("child")
        for parent in joint.iterfind("parent")
    }


def root_link(urdf: str) -> str:
    """Return the link that no joint carries."""
    links = link_parents(urdf)
    return next((parent for _, parent in links.values() if parent not in links), "base_link")


def robot_element(urdf: str) -> Element:
    """Return the <robot> element of a description that `described_axes` accepts."""
    reader = _Reader()
    reader.feed(f"<document>{urdf}</document>")
    robot = None if reader.open_tags else reader.tree.close().find("robot")
    if robot is None:
        raise ValueError("it has no whole <robot> element")
    return robot


def _axis(joint: Element) -> Axis:
    name, kind = joint.attrib["name"], joint.attrib["type"]
    hard, soft = (
        next((each.attrib for each in joint.iterfind(tag)), {})
        for tag in ("limit", "safety_controller")
    )
    # Exporters write velocity="0" for "not known".
    axis = Axis(name, _UNITS[kind], velocity=abs(_number(hard.get("velocity"), 0)) or math.inf)
    if kind != "continuous":  # ROS ignores the range in such a joint's <limit>
        axis = axis._replace(
            lower=_number(hard.get("lower"), 0), upper=_number(hard.get("upper"), 0)
        )
    softened = Axis(
        name,
        lower=_number(soft.get("soft_lower_limit"), -math.inf),
        upper=_number(soft.get("soft_upper_limit"), math.inf),
    )
    return axis if lacks_range(softened) else narrowed_range(axis, softened)


def _interface_limits(joint: Element) -> Iterator[Axis]:
    """Yield the limits that the `min` and `max` of a ros2_control joint's interfaces set."""
    for interface in (*joint.iterfind("command_interface"), *joint.iterfind("state_interface")):
        given = {param.get("name"): param.text for param in interface.iterfind("param")}
        low, high = _number(given.get("min"), -math.inf), _number(given.get("max"), math.inf)
        most = min((abs(bound) for bound in (low, high) if bound), default=math.inf)
        quantity = interface.get("name")
        if quantity == "position" and (low or high):
            yield Axis("", lower=low, upper=high)
        elif quantity == "velocity":
            yield Axis("", velocity=most)
        elif quantity == "acceleration":
            yield Axis("", acceleration=most)


def _number(text: str | None, default: float) -> float:
    value = float(text) if text and text.strip() else default
    if math.isnan(value):
        raise ValueError("a limit is not a number")
    return value
