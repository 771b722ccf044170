"""Writing a run as a rosbag2 MCAP bag."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from rq_learning.errors import InputError
from rq_learning.nodes import topics
from rq_learning.nodes.base import LATCHED, stream_qos
from rq_learning.nodes.driver import DRIVERS
from rq_learning.nodes.graph import Graph
from rq_learning.nodes.parameters import GuardSettings

_BAG_VERSION: Final = (
    8  # the oldest that rosbags writes, and so the one that most ROS releases read
)
_QUEUE = 1000


class Recorder:
    """Records features, joint states, limits and both kinds of command; not the images."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._types = get_typestore(Stores.ROS2_HUMBLE)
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
        self._record(node, Float64MultiArray, topics.LIMITS, LATCHED)
        self._record(node, DRIVERS[guard.interface].message_type, guard.driver_topic, ours)

    def _record(self, node: Node, kind: Any, topic: str, qos: QoSProfile) -> None:
        package = kind.__module__.partition(".")[0]
        connection = self._writer.add_connection(
            node.resolve_topic_name(topic), f"{package}/msg/{kind.__name__}", typestore=self._types
        )

        def write(data: bytes) -> None:
            self._writer.write(connection, self._time_of(data, kind), data)

        # As received: Jazzy's serialize_message appends spare bytes, which readers refuse.
        node.create_subscription(kind, topic, write, qos, raw=True)

    def _time_of(self, data: bytes, kind: Any) -> int:
        """Return the bag's time [ns]: of arrival, or in lock step the simulator's."""
        if not self._lock_step:
            return time.time_ns()
        message = deserialize_message(data, kind)
        if hasattr(message, "header"):
            self._simulated_time = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        return self._simulated_time


@contextlib.contextmanager
def recording(folder: Path) -> Iterator[Recorder]:
    """Open a new bag in `folder`."""
    if folder.exists():
        raise InputError(f"{folder} exists; a bag needs a new folder")
    writer = Writer(folder, version=_BAG_VERSION, storage_plugin=StoragePlugin.MCAP)
    writer.open()
    try:
        yield Recorder(writer)
    finally:
        writer.close()  # also after an error, so that what was recorded stays readable
