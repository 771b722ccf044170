"""A forward position controller, which goes to its last setpoint and stays there."""

from collections.abc import Mapping
from typing import Any

from std_msgs.msg import Float64MultiArray

from rq_learning.nodes.outputs.base import TICK, forward_mismatch
from rq_learning.nodes.outputs.setpoints import SetpointOutput
from rq_learning.safety.drive_model import DriveModel
from rq_learning.safety.fault import Fault
from rq_learning.safety.trajectory import Segment


class PositionOutput(SetpointOutput):
    """The controller does not interpolate, so each tick sends the setpoint of half a tick on."""

    message_type = Float64MultiArray
    _segment: Segment | None = None
    _followed_for = 0.0  # [s]

    @staticmethod
    def mismatch(topic: str, parameters: Mapping[str, Any]) -> str | None:
        return forward_mismatch("position", topic, parameters)

    def halt(self, now: float, elapsed: float, drive: DriveModel, fault: Fault | None) -> None:
        if self._stream is not None:
            self._segment = None
            super().halt(now, elapsed, drive, fault)
        elif self._segment is not None and self._followed_for < self._segment.duration:
            self._follow(self._segment, self._followed_for + elapsed)  # back to a stalled arm

    def _publish(self, segment: Segment) -> None:
        self._segment = segment
        self._follow(segment, TICK / 2)

    def _follow(self, segment: Segment, time: float) -> None:
        self._followed_for = time
        self._publisher.publish(Float64MultiArray(data=self._for_controller(segment.at(time))))


OUTPUT = PositionOutput
