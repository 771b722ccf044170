"""The learner's second process, which draws for rviz at a low priority.

It reads a `Commission` and then `News` from its input, answers each with a byte, and ends when
the input does. It works on copies of the policy, so it can neither delay nor alter the learning.
"""

import contextlib
import math
import os
import pickle
import sys
import time

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from rq_learning.learners.catalogue import learner_class
from rq_learning.nodes import messages
from rq_learning.nodes.arm_geometry import geometry_of, simulator_settings
from rq_learning.nodes.painter_link import Commission, News
from rq_learning.nodes.policy_markers import PolicyMarkers
from rq_learning.runs.plots.panel import Panel
from rq_learning.runs.view.sketcher import Moment, Sketcher

_PANEL_PERIOD = 0.3  # [s]


class Painter(Node):
    """Publishes the markers and the panel."""

    def __init__(self, commission: Commission) -> None:
        super().__init__("painter", namespace=commission.namespace, start_parameter_services=False)
        self._settings = commission.settings
        self._markers = self.create_publisher(MarkerArray, commission.markers_topic, 1)
        self._panels = self.create_publisher(Image, commission.panel_topic, 1)
        self._rig = simulator_settings(self) if self._settings.simulated else None
        self._sketcher: Sketcher | None = None
        self._urdf: str | None = None
        self._panel, self._last_panel = Panel(), -math.inf

    def paint(self, news: News) -> None:
        if self._sketcher is None or news.urdf != self._urdf:
            geometry, image_frame = geometry_of(
                self._settings, self.get_namespace(), news.urdf, self._rig
            )
            self._sketcher, self._urdf = Sketcher(news.task, geometry), news.urdf
            self._drawing = PolicyMarkers(geometry, image_frame)
        sketcher = self._sketcher
        sketcher.task = news.task
        sketcher.follow([Moment(*step, 1000 * news.task.distance(step[1])) for step in news.steps])
        if news.policy is not None:
            sketcher.study(learner_class(news.policy[0]["algorithm"]).from_saved(*news.policy))
        sketch, now = sketcher.sketch(news.heading), time.monotonic()
        if self._markers.get_subscription_count():
            self._markers.publish(self._drawing.draw(sketch))
        if self._panels.get_subscription_count() and now - self._last_panel > _PANEL_PERIOD:
            self._last_panel, picture = now, self._panel.picture(sketch, sketcher.curve)
            header = Header(stamp=self.get_clock().now().to_msg(), frame_id=sketcher.geometry.frame)
            self._panels.publish(messages.image_message(header, picture))


def main() -> None:
    answers = os.dup(1)
    os.dup2(2, 1)  # what a library prints must not pass for an answer
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    with contextlib.suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        painter = Painter(pickle.load(sys.stdin.buffer))
        while os.write(answers, b"."):
            painter.paint(pickle.load(sys.stdin.buffer))
    rclpy.shutdown()


if __name__ == "__main__":
    main()
