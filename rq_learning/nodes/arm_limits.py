"""The guard's limits, from the robot description and the parameters."""

import math
from collections.abc import Callable

from std_msgs.msg import String

from rq_learning.errors import InputError
from rq_learning.graph.parameters import GuardSettings
from rq_learning.nodes.base import LATCHED, GraphNode
from rq_learning.robot.axis import Axis
from rq_learning.robot.urdf import described_axes
from rq_learning.safety.limits import Limits, UnknownLimitsError
from rq_learning.safety.workspace import Workspace

_DELIVERY_TIME = 5.0  # [s] to wait for a description whose publisher is there
_NO_CHAIN = (
    "a robot description with all the joints, which the limits on the tool's speed and place "
    "need; or set limit_tool: false"
)


class ArmLimits:
    """`limits` is None, and `missing` says why, until each joint's are known."""

    def __init__(self, node: GraphNode[GuardSettings], on_change: Callable[[], None]) -> None:
        self._node, self._on_change = node, on_change
        self.described: dict[str, Axis] = {}
        self.limits: Limits | None = None
        self.workspace: Workspace | None = None
        self.missing: str | None = None
        self._urdf: str | None = None
        self._heard = False
        self._expected_since = math.inf
        self._work_out()
        self._topic = node.create_subscription(
            String, node.settings.description_topic, self._on_description, LATCHED
        ).topic_name

    @property
    def source(self) -> str:
        described = set(self._node.settings.joints) & set(self.described)
        return "the robot description" if described else "parameters"

    def settled(self, now: float) -> bool:
        """Whether the limits are known, and no description is on its way that could narrow them."""
        if self._heard or not self._node.count_publishers(self._topic):
            return self.limits is not None
        self._expected_since = min(self._expected_since, now)
        return self.limits is not None and now - self._expected_since > _DELIVERY_TIME

    def _on_description(self, message: String) -> None:
        self._heard, joints = True, list(self._node.settings.joints)
        try:
            self._take(message.data)
        except InputError as error:
            self._node.complain_once(f"Ignoring what is on {self._topic}: {error}")
        self._work_out()
        if self.limits is not None and not set(joints) <= set(self.described):
            self._node.complain_once(
                f"The robot description has joints {list(self.described)}, not all of {joints}; "
                "the others' limits come from the parameters"
            )
        self._on_change()

    def _take(self, urdf: str) -> None:
        axes = described_axes(urdf)
        self.described |= axes  # a camera may publish a description of its own
        if set(self._node.settings.joints) <= set(axes) and urdf != self._urdf:
            self._urdf, self.workspace = urdf, None

    def _work_out(self) -> None:
        settings = self._node.settings
        try:
            self.limits, self.missing = settings.limits(settings.joints, self.described), None
        except UnknownLimitsError as error:
            self.limits, self.missing = None, str(error)
        if self.limits is None or not settings.limits_tool(settings.joints):
            return
        if self._urdf is None:
            self.limits, self.missing = None, _NO_CHAIN
        else:
            self.workspace = self.workspace or settings.workspace(self._urdf, settings.joints)
