"""A joint trajectory controller, which stops at the last point that it got."""

from collections.abc import Mapping
from typing import Any

from rclpy.duration import Duration
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from rq_learning.nodes.outputs.setpoints import SetpointOutput
from rq_learning.safety.trajectory import Segment

_FROM_SETPOINT = ("interpolate_from_desired_state", "open_loop_control")  # its name in Humble


class TrajectoryOutput(SetpointOutput):
    """Streams a point just ahead."""

    message_type = JointTrajectory

    @staticmethod
    def mismatch(topic: str, parameters: Mapping[str, Any]) -> str | None:
        return None  # the message's type says it all

    def _publish(self, segment: Segment) -> None:
        start, end = self._for_controller(segment.start), self._for_controller(segment.end)
        due = Duration(seconds=segment.duration).to_msg()
        points = [JointTrajectoryPoint(positions=end, time_from_start=due)]
        if self._starts_from_readings():
            # A point at time zero replaces the reading, which lags and sags, as the start.
            points.insert(0, JointTrajectoryPoint(positions=start))
        self._publisher.publish(JointTrajectory(joint_names=list(self._names), points=points))

    def _starts_from_readings(self) -> bool:
        parameters = self.link.parameters
        choices = [parameters[name] for name in _FROM_SETPOINT if name in parameters]
        return bool(choices) and (
            not any(choices) or parameters.get("interpolation_method") == "none"
        )


OUTPUT = TrajectoryOutput
