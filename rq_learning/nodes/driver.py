"""The guard's end of a ros2_control controller: forward velocity or joint trajectory."""

import math
import time
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from rq_learning.arrays import Floats
from rq_learning.nodes.base import GraphNode
from rq_learning.nodes.controller_joints import ControllerJoints
from rq_learning.nodes.joint_states import JointStates
from rq_learning.nodes.messages import floats
from rq_learning.nodes.parameters import GuardSettings
from rq_learning.scara.limits import Limits
from rq_learning.scara.trajectory import HORIZON, PointStream

# A stop is repeated for this long [s]; then the topic is left to whoever else drives the arm.
STOP_BURST = 0.5
_HOLD_TOLERANCE = 0.02  # [rad or m] that a joint which we hold may stray


class Driver(ABC):
    """Sends velocities for our two joints, and holds the controller's other joints still."""

    message_type: Any

    def __init__(self, node: GraphNode[GuardSettings], states: JointStates) -> None:
        self._node, self._states = node, states
        topic = node.settings.driver_topic
        self._publisher = node.create_publisher(self.message_type, topic, node.qos)
        self.topic = self._publisher.topic_name
        self.joints = ControllerJoints(node, self.topic)
        self.renew_stop()

    def renew_stop(self) -> None:
        """Make the next `halt` speak again: the last stop may not have been heard."""
        self._halted_at = math.inf

    def fault(self) -> str | None:
        """Say why it is not safe to go on, if it is not."""
        return None

    def connected(self, now: float) -> bool:
        """Whether something listens, and we know the layout of its commands."""
        return self.joints.known(now) and self._publisher.get_subscription_count() > 0

    def missing(self) -> str | None:
        """Say where a controller is expected, and where there are some."""
        if self._publisher.get_subscription_count():
            return (
                None if self.joints.known(time.monotonic()) else "the controller's joints parameter"
            )
        others = [
            topic
            for topic, _ in self._node.get_topic_names_and_types()
            if topic.endswith(("/commands", "/joint_trajectory"))
            and self._node.count_subscribers(topic)
        ]
        kind = self.message_type.__name__
        return f"a controller that takes {kind} on {self.topic}; controllers listen on {others}"

    @property
    def needed_joints(self) -> tuple[str, ...]:
        """The joints whose positions must be fresh."""
        return self._node.settings.joints

    @abstractmethod
    def send(self, velocity: Floats, duration: float, limits: Limits) -> None:
        """Move at `velocity`, `duration` [s] after the last call."""

    @abstractmethod
    def halt(self, now: float, duration: float, limits: Limits) -> None:
        """Stop at once. It is called on every tick in which the arm may not move."""

    def _among(self, others: Floats, ours: Floats) -> list[float]:
        values = others.copy()
        values[[self.joints.names.index(name) for name in self._node.settings.joints]] = ours
        return floats(values)


class VelocityDriver(Driver):
    """A forward controller, which holds its last command for ever."""

    message_type = Float64MultiArray

    def send(self, velocity: Floats, duration: float, limits: Limits) -> None:
        self.renew_stop()
        self._publish(velocity)

    def halt(self, now: float, duration: float, limits: Limits) -> None:
        self._halted_at = min(self._halted_at, now)
        if now - self._halted_at < STOP_BURST:
            self._publish(np.zeros(2))

    def _publish(self, velocity: Floats) -> None:
        data = self._among(np.zeros(len(self.joints.names)), velocity)
        self._publisher.publish(Float64MultiArray(data=data))


class TrajectoryDriver(Driver):
    """A trajectory controller, which stops at the last point that it got."""

    message_type = JointTrajectory
    _stream: PointStream | None = None

    @property
    def needed_joints(self) -> tuple[str, ...]:
        return self.joints.names

    def fault(self) -> str | None:
        if self._stream is None:
            return None
        strayed = np.abs(self._states.positions(self._names) - self._held) > _HOLD_TOLERANCE
        moved = set(np.array(self._names)[strayed].tolist()) - set(self._node.settings.joints)
        if moved or self._names != self.joints.names:
            self._stream = None  # a point would snatch that joint back
            return f"{', '.join(sorted(moved))} moved" if moved else "the controller changed"
        return None

    def send(self, velocity: Floats, duration: float, limits: Limits) -> None:
        measured = self._states.positions(self._node.settings.joints)
        if self._stream is None:
            self._stream = PointStream(measured)
            self._names, self._held = self.joints.names, self._states.positions(self.joints.names)
        positions = self._stream.point(velocity, duration, measured, limits)
        point = JointTrajectoryPoint(
            positions=self._among(self._held, positions),
            time_from_start=Duration(nanosec=round(HORIZON * 1e9)),
        )
        self._publisher.publish(JointTrajectory(joint_names=list(self._names), points=[point]))

    def halt(self, now: float, duration: float, limits: Limits) -> None:
        if self.fault() is None and self._stream is not None:
            self.send(np.zeros(2), duration, limits)
        self._stream = None


DRIVERS: dict[str, type[Driver]] = {"velocity": VelocityDriver, "trajectory": TrajectoryDriver}
