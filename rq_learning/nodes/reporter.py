"""The `reporter` node: under `ros2 launch` it logs the error now and then, and moves nothing."""

import json
import math

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from rq_learning.graph import topics
from rq_learning.graph.parameters import NodeSettings
from rq_learning.nodes import messages
from rq_learning.nodes.base import LATCHED, GraphNode
from rq_learning.nodes.process import run
from rq_learning.tracking.task import Task

_PERIOD = 10.0  # [s]


class Reporter(GraphNode[NodeSettings]):
    """It is silent while there are no features: the other nodes say what they wait for."""

    def __init__(self) -> None:
        super().__init__("reporter", NodeSettings)
        self._task: Task | None = None
        self._errors: list[float] = []
        self.create_subscription(String, topics.TASK, self._on_task, LATCHED)
        # Best effort, so that it never holds up the feature extractor.
        qos = qos_profile_sensor_data
        self.create_subscription(JointState, topics.FEATURES, self._on_features, qos)
        self.every(_PERIOD, self._log_error)

    def _on_task(self, message: String) -> None:
        self._task = Task.from_description(json.loads(message.data))

    def _on_features(self, message: JointState) -> None:
        if (task := self._task) is not None:
            self._errors.append(
                1000 * task.distance(messages.pick(message, "position", task.names))
            )

    def _log_error(self) -> None:
        errors, self._errors = self._errors, []
        if errors:
            self.get_logger().info(error_line(errors))


def error_line(errors: list[float]) -> str:
    """Sum up the last frames' errors [mm], which are NaN where the target was unseen."""
    seen = list(filter(math.isfinite, errors))
    if not seen:
        return f"Target unseen for the last {_PERIOD:g} s"
    return (
        f"Error in the image: {sum(seen) / len(seen):.1f} mm over the last {_PERIOD:g} s; "
        f"target unseen in {len(errors) - len(seen)} of {len(errors)} frames"
    )


def main() -> None:
    run(Reporter)
