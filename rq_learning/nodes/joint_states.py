"""The latest position of each joint, from however many publishers."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from rq_learning.arrays import Floats
from rq_learning.nodes.base import GraphNode

_QUEUED = 10  # leaves room for several publishers


class JointStates:
    """Keeps positions by name, with their arrival times: a driver's stamps may be wrong."""

    def __init__(
        self,
        node: GraphNode[Any],
        on_lock_step: Callable[[], None],
        on_reading: Callable[[str, float, float], None] | None = None,
    ) -> None:
        self._node = node
        self._on_lock_step, self._on_reading = on_lock_step, on_reading
        self._latest: dict[str, tuple[float, float]] = {}
        self.stamp: Any = None
        self._subscription = node.create_subscription(
            JointState, node.settings.joint_states_topic, self._on_message, node.input_qos(_QUEUED)
        )

    def positions(self, names: Sequence[str]) -> Floats:
        return np.array([self._latest.get(name, (0.0, 0.0))[0] for name in names])

    def arrival(self, names: Sequence[str]) -> float:
        """Return when the stalest of these joints was last heard of."""
        return min(self._latest.get(name, (0, -math.inf))[1] for name in names)

    def missing(self, names: Sequence[str]) -> str | None:
        """Say which of these joints are not being published, and what is instead."""
        oldest = time.monotonic() - self._node.settings.timeout
        fresh = sorted(name for name, (_, arrival) in self._latest.items() if arrival > oldest)
        absent = [name for name in names if name not in fresh]
        if not absent or self._node.settings.lock_step:
            return None
        topic = self._subscription.topic_name
        if fresh:
            return f"joints {absent} on {topic}, which has {fresh}"
        others = self._node.topics_of("sensor_msgs/msg/JointState")
        others = [other for other in others if "/tracking/" not in other]
        return f"finite positions of {absent} on {topic}; JointState topics: {others}"

    def _on_message(self, message: JointState) -> None:
        now, self.stamp = time.monotonic(), message.header.stamp
        for name, position in zip(message.name, message.position, strict=False):
            if math.isfinite(position):
                self._latest[name] = (position, now)
                if self._on_reading is not None:
                    self._on_reading(name, position, now)
        if self._node.settings.lock_step:
            self._on_lock_step()
