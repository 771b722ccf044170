"""The `feature_extractor` node: frames and joint states in, the task's observations out."""

import math
import time
from collections.abc import Mapping

import cv2
import numpy as np
from sensor_msgs.msg import Image, JointState

from rq_learning.errors import InputError
from rq_learning.graph import topics
from rq_learning.graph.parameters import FeatureExtractorSettings
from rq_learning.nodes import messages
from rq_learning.nodes.base import GraphNode
from rq_learning.nodes.camera import Camera, Frame, decoded
from rq_learning.nodes.joint_states import JointStates
from rq_learning.nodes.process import run
from rq_learning.nodes.target_choice import TargetChoice
from rq_learning.tracking.joint_history import JointHistory
from rq_learning.tracking.sensor_clock import SensorClock
from rq_learning.tracking.task import observation_names
from rq_learning.vision.detection import annotated, make_detector
from rq_learning.vision.follower import Follower

_SILENCE = 1.0  # [s] without a usable frame before the node says so


class FeatureExtractor(GraphNode[FeatureExtractorSettings]):
    """Publishes features for each frame, under the frame's stamp. They are NaN when unseen."""

    def __init__(self) -> None:
        super().__init__("feature_extractor", FeatureExtractorSettings)
        self._target = TargetChoice(self)
        mark = self.settings.tool_mark
        self._tool = Follower(make_detector(mark), self.settings.simulated) if mark else None
        self._names = observation_names(self.settings.features, len(self.settings.joints))
        self._frame: Frame | None = None
        self._last_usable = -math.inf
        self._seen = False
        self._features = self.create_publisher(JointState, topics.FEATURES, self.logged_qos)
        self._debug = self.create_publisher(Image, topics.DEBUG_IMAGE, 1)
        self._frame_clock, self._history = SensorClock(), JointHistory()
        self._joints = JointStates(self, self._extract, self._on_reading)
        self._camera = Camera(self, self.settings.image_topic, self._on_frame)
        if not self.settings.simulated:
            self.start_heartbeat()

    def waiting_for(self) -> str | None:
        if time.monotonic() - self._last_usable > _SILENCE:
            return self._camera.missing()
        return self._joints.missing(self.settings.joints) or self._target.missing()

    def status(self) -> Mapping[str, object]:
        return {"state": "target seen" if self._seen else "target unseen"}

    def _on_reading(self, name: str, position: float, arrival: float) -> None:
        if name in self.settings.joints:
            stamp = messages.seconds(self._joints.stamp)
            self._history.add(name, position, stamp, stamp if self.settings.lock_step else arrival)

    def _on_frame(self, frame: Frame) -> None:
        self._frame = frame
        self._extract()

    def _extract(self) -> None:
        frame, started = self._frame, time.monotonic()
        if frame is None or (self.settings.lock_step and frame.header.stamp != self._joints.stamp):
            return
        self._frame = None
        try:
            rgb = decoded(frame)
        except InputError as error:
            self.complain_once(f"Dropping frames: {error}")
            return
        self._last_usable = started
        stamp = messages.seconds(frame.header.stamp)
        now = stamp if self.settings.lock_step else self._frame_clock.time(stamp, started)
        found = self._target.follow(rgb, now, frame.header.stamp)
        tool = None if self._tool is None else self._tool.follow(rgb, now)
        self._seen = found is not None and (self._tool is None or tool is not None)
        joints = self.settings.joints
        if (
            self.settings.lock_step
            or started - self._joints.arrival(joints) < self.settings.timeout
        ):
            values = np.full(len(self.settings.features), math.nan)
            if found is not None and self._seen:
                values = self.settings.measured(found, rgb.shape, tool)
            values = np.append(values, self._history.positions(joints, now))
            self._features.publish(
                messages.named_values(frame.header.stamp, self._names, position=values)
            )
            self.note_work(started)
        if self._debug.get_subscription_count():
            rgb = rgb if self._tool is None else annotated(rgb, tool, "no tool")
            self._debug.publish(messages.image_message(frame.header, annotated(rgb, found)))


def main() -> None:
    cv2.setNumThreads(1)  # its pool spins, and starves the other nodes
    run(FeatureExtractor)


if __name__ == "__main__":
    main()
