"""What the feature extractor follows: the configured target, or what the user has pointed at."""

from typing import Any

from geometry_msgs.msg import Point

from rq_learning.arrays import Pixels
from rq_learning.errors import InputError
from rq_learning.graph import topics
from rq_learning.nodes.base import GraphNode
from rq_learning.nodes.target_topic import TargetTopic
from rq_learning.vision import selection
from rq_learning.vision.detection import Detection, make_detector
from rq_learning.vision.follower import Follower
from rq_learning.vision.image_file import read_image
from rq_learning.vision.picture import PictureDetector
from rq_learning.vision.pyramid import outer_corners

_CLICKS = "_mouse_left"  # rqt_image_view publishes them under the image's topic with this ending


class TargetChoice:
    """Offers the services `select` and `deselect`, and takes clicks from rqt_image_view."""

    def __init__(self, node: GraphNode[Any]) -> None:
        self._node, settings = node, node.settings
        self._rgb: Pixels | None = None
        self._topic = TargetTopic(node) if settings.target == "topic" else None
        self._configured: Follower | None = None
        if not (self._topic or (settings.target == "picture" and settings.target_image is None)):
            # A simulation starts with its target in view.
            self._configured = Follower(make_detector(settings), trust_first=settings.simulated)
        self._selected: Follower | None = None
        camera = node.resolve_topic_name(settings.image_topic)
        self._path = selection.selection_path(settings, camera)
        if not settings.simulated and self._path.exists():
            self._resume()
        node.offer("select", self._select)
        node.offer("deselect", self._deselect)
        for image in (topics.DEBUG_IMAGE, camera, f"{camera}/compressed"):
            node.create_subscription(Point, image + _CLICKS, self._on_click, 1)

    def follow(self, rgb: Pixels, time: float, stamp: Any) -> Detection | None:
        """Return the target in the frame of that `time` [s], or None if it is unseen."""
        self._rgb = rgb
        if follower := self._selected or self._configured:
            return follower.follow(rgb, time)
        return self._topic.target.follow(rgb, time, stamp) if self._topic else None

    def missing(self) -> str | None:
        """Say what must come before anything can be followed."""
        if self._selected or self._configured:
            return None
        if self._topic:
            return self._topic.missing()
        return "a target: set target_image, call feature_extractor/select, or click on it"

    def _resume(self) -> None:
        try:
            self._selected = Follower(PictureDetector(self._node.settings, read_image(self._path)))
        except InputError as error:
            # The configured target is not what the user last chose, so it is no stand-in.
            raise InputError(f"{error}; remove {self._path} and select again") from None
        self._node.get_logger().info(
            f"Following the selection in {self._path}; feature_extractor/deselect ends that"
        )

    def _select(self, place: tuple[float, float] | None = None) -> str:
        rgb, settings = self._rgb, self._node.settings
        if rgb is None:
            raise InputError("there is no frame yet to select from")
        column, row = place or ((rgb.shape[1] - 1) / 2, (rgb.shape[0] - 1) / 2)
        picture = selection.piece_at(rgb, column, row, settings.select_size)
        height, width = picture.shape[:2]
        corner = (column - (width - 1) / 2, row - (height - 1) / 2)
        here = outer_corners(width, height) + corner
        self._selected = Follower(PictureDetector(settings, picture, here))
        answer = f"Following the {width}×{height} pixels at ({column:.0f}, {row:.0f})"
        if settings.simulated:
            return answer
        try:
            selection.keep(picture, self._path)
        except OSError as error:
            return f"{answer}, but only until the next start: {error}"
        return f"{answer}; kept in {self._path}"

    def _deselect(self) -> str:
        selection.set_aside(self._path)
        self._selected = None
        return f"Following the configured target: {self._node.settings.target}"

    def _on_click(self, point: Point) -> None:
        try:
            self._node.get_logger().info(self._select((point.x, point.y)))
        except InputError as error:
            self._node.get_logger().warning(str(error))
