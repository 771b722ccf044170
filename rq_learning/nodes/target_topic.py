"""Subscribing to the user's own detector, in whichever type it publishes."""

import math
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np
from rclpy.qos import qos_profile_sensor_data

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.nodes.base import GraphNode
from rq_learning.nodes.camera import MATCH_PERIOD
from rq_learning.vision.reported import ReportedTarget, described

_BOX = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2


def _point(message: Any, wanted: str | None) -> list[Floats]:
    return [np.array([[message.point.x, message.point.y]])]


def _polygon(message: Any, wanted: str | None) -> list[Floats]:
    return [np.array([[each.x, each.y] for each in message.polygon.points])]


def _boxes(message: Any, wanted: str | None) -> list[Floats]:
    """Return the corners of each box of the wanted class, the best score first."""
    scored = []
    for each in message.detections:
        guesses = [result.hypothesis for result in each.results]
        best = max(guesses, key=lambda guess: guess.score, default=None)
        if wanted is None or (best is not None and best.class_id == wanted):
            box, middle = each.bbox, each.bbox.center.position
            upright = _BOX.real * box.size_x + 1j * _BOX.imag * box.size_y
            corners = upright * np.exp(1j * box.center.theta) + complex(middle.x, middle.y)
            scored.append(
                (best.score if best else 0, np.column_stack([corners.real, corners.imag]))
            )
    return [corners for _, corners in sorted(scored, key=lambda pair: -pair[0])]


_READERS: dict[str, Callable[[Any, str | None], list[Floats]]] = {
    "geometry_msgs/msg/PointStamped": _point,
    "geometry_msgs/msg/PolygonStamped": _polygon,
    "vision_msgs/msg/Detection2DArray": _boxes,
}


class TargetTopic:
    """Passes each message on `target_topic` to `target`."""

    def __init__(self, node: GraphNode[Any]) -> None:
        self._node = node
        self._topic = node.resolve_topic_name(node.settings.target_topic)
        self._kind: str | None = None
        self.target = ReportedTarget(node.settings)
        node.every(MATCH_PERIOD, self._match)

    def missing(self) -> str | None:
        """Say where targets are expected, and where there are some."""
        if self._kind is not None and self._node.count_publishers(self._topic):
            return None
        return (
            f"a detector on {self._topic}; topics that would do: {self._node.topics_of(*_READERS)}"
        )

    def _match(self) -> None:
        kinds = [each.topic_type for each in self._node.get_publishers_info_by_topic(self._topic)]
        if not kinds or self._kind in kinds:
            return
        kind = next((each for each in kinds if each in _READERS), None)
        if kind is None:
            self._node.complain_once(f"{self._topic} is a {kinds[0]}, not {' or '.join(_READERS)}")
            return
        if self._kind is not None:  # DDS ties a topic to one type in a process
            self._node.complain_once(f"{self._topic} has become a {kind}; restart to follow it")
            return
        try:
            message_type = resolve_name(kind.replace("/", "."))
        except ImportError:
            self._node.complain_once(f"{self._topic} is a {kind}; install that package to read it")
            return
        self._kind = kind
        self._node.create_subscription(
            message_type, self._topic, self._on_message, qos_profile_sensor_data
        )

    def _on_message(self, message: Any) -> None:
        wanted = self._node.settings.target_class
        shapes = _READERS[str(self._kind)](message, None if wanted is None else str(wanted))
        try:
            # No points, or NaN, is how a detector says that it sees nothing.
            found = [described(each) for each in shapes if len(each) and not math.isnan(each.sum())]
        except InputError as error:
            self._node.complain_once(f"Dropping targets from {self._topic}: {error}")
            return
        self.target.report(found, message.header.stamp)
