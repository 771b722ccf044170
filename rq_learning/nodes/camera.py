"""Subscribing to a camera in whatever way it publishes."""

from collections.abc import Callable
from typing import Any, TypeAlias

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from rq_learning.arrays import Pixels
from rq_learning.nodes.base import GraphNode, stream_qos
from rq_learning.vision.frames import decode_compressed, decode_raw

Frame: TypeAlias = Image | CompressedImage

_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
MATCH_PERIOD = 0.25  # [s]


class Camera:
    """Follows the publisher's type and reliability, and keeps only its newest frame.

    No fixed choice works: a reliable subscriber hears nothing from a best-effort camera, and a
    best-effort one loses most of a reliable camera's large frames.
    """

    def __init__(self, node: GraphNode[Any], topic: str, on_frame: Callable[[Any], None]) -> None:
        self._node = node
        self._on_frame = on_frame
        self._topic = node.resolve_topic_name(topic)
        self._offer: tuple[type, str, ReliabilityPolicy] | None = None
        self._subscription: Any = None
        if node.settings.lock_step:
            node.create_subscription(Image, topic, on_frame, stream_qos(True, history=1))
        else:
            node.every(MATCH_PERIOD, self._match)

    def missing(self) -> str:
        """Say where frames are expected, and where there are some."""
        others = [topic for topic in self._node.topics_of(*_TYPES) if "/tracking/" not in topic]
        return f"usable frames on {self._topic}; image topics: {others}"

    def _match(self) -> None:
        offer = self._current_offer()
        if offer is None or offer == self._offer:
            return
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        kind, topic, reliability = self._offer = offer
        qos = QoSProfile(depth=1, reliability=reliability)
        self._subscription = self._node.create_subscription(kind, topic, self._on_frame, qos)

    def _current_offer(self) -> tuple[type, str, ReliabilityPolicy] | None:
        for topic in (self._topic, f"{self._topic}/compressed"):
            publishers = self._node.get_publishers_info_by_topic(topic)
            publishers = [each for each in publishers if each.topic_type in _TYPES]
            if publishers:
                offered = {each.qos_profile.reliability for each in publishers}
                reliability = offered.pop() if len(offered) == 1 else ReliabilityPolicy.BEST_EFFORT
                return _TYPES[publishers[0].topic_type], topic, reliability
        return None


def decoded(frame: Frame) -> Pixels:
    """Return a frame as RGB."""
    data: Any = frame.data
    if isinstance(frame, CompressedImage):
        return decode_compressed(data)
    return decode_raw(
        data, frame.encoding, frame.width, frame.height, frame.step, bool(frame.is_bigendian)
    )
