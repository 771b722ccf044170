"""Subscribing to what a bag of a run holds."""

import time
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from rq_learning.graph import topics
from rq_learning.graph.parameters import GuardSettings
from rq_learning.graph.plan import Graph
from rq_learning.nodes.base import LATCHED, stream_qos
from rq_learning.nodes.outputs import output_class

_QUEUE = 1000


class Recorder:
    """Records the task, features, joint states, limits, faults and commands; not the images."""

    def __init__(self, write: Callable[[str, str, int, bytes], None]) -> None:
        """`write` takes the topic, the type's name, the time [ns] and the serialised message."""
        self._write = write
        self._epoch = time.time_ns() - time.monotonic_ns()
        self._simulated_time = 0

    def attach(self, node: Node, graph: Graph) -> None:
        """Subscribe with `node`."""
        guard = graph.settings(GuardSettings)
        self._lock_step = guard.lock_step
        ours = stream_qos(guard.lock_step, _QUEUE)
        drivers = QoSProfile(depth=_QUEUE, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._record(node, JointState, topics.FEATURES, ours)
        self._record(node, JointState, topics.JOINT_VELOCITIES, ours)
        self._record(
            node, JointState, guard.joint_states_topic, ours if guard.lock_step else drivers
        )
        self._record(node, DiagnosticStatus, topics.FAULTS, QoSProfile(depth=_QUEUE))
        self._record(node, String, topics.TASK, LATCHED)
        self._record(node, Float64MultiArray, topics.LIMITS, LATCHED)
        self._record(node, output_class(guard.interface).message_type, guard.driver_topic, ours)

    def _record(self, node: Node, kind: Any, topic: str, qos: QoSProfile) -> None:
        name = node.resolve_topic_name(topic)
        type_name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"

        def write(data: bytes) -> None:
            if self._lock_step:
                self._follow_simulator(deserialize_message(data, kind))
            self._write(name, type_name, self._now(), data)

        # As received: Jazzy's serialize_message appends spare bytes, which readers refuse.
        node.create_subscription(kind, topic, write, qos, raw=True)

    def _follow_simulator(self, message: Any) -> None:
        if hasattr(message, "header"):
            self._simulated_time = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec

    def _now(self) -> int:
        """Return the bag's time [ns]. It is steady, since steps are cut by it."""
        return self._simulated_time if self._lock_step else self._epoch + time.monotonic_ns()
