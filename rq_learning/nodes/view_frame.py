"""Gives rviz a fixed frame that exists on any arm: `tracking_view`, at the root of its URDF."""

import contextlib

from geometry_msgs.msg import TransformStamped
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from rq_learning.errors import InputError
from rq_learning.graph import topics
from rq_learning.graph.parameters import NodeSettings
from rq_learning.nodes.base import LATCHED, GraphNode
from rq_learning.nodes.process import run
from rq_learning.robot.urdf import root_link


class ViewFrame(GraphNode[NodeSettings]):
    """The launch file starts it beside rviz2, for a real arm."""

    def __init__(self) -> None:
        super().__init__("view_frame", NodeSettings)
        self._transforms = self.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._attach_to("base_link")
        self.create_subscription(String, topics.DESCRIPTION, self._on_description, LATCHED)

    def _on_description(self, message: String) -> None:
        with contextlib.suppress(InputError):  # the guard reports it
            self._attach_to(root_link(message.data))

    def _attach_to(self, link: str) -> None:
        transform = TransformStamped(child_frame_id=topics.view_frame(self.get_namespace()))
        transform.header.frame_id = link
        transform.transform.rotation.w = 1.0
        self._transforms.publish(TFMessage(transforms=[transform]))


def main() -> None:
    run(ViewFrame)
