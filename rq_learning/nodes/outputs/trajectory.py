"""A joint trajectory controller, which stops at the last point that it got."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from rclpy.duration import Duration
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from rq_learning.arrays import Floats
from rq_learning.nodes.outputs.base import Output
from rq_learning.robot.urdf import lacks_range
from rq_learning.safety.drive_model import DriveModel
from rq_learning.safety.fault import Fault
from rq_learning.safety.trajectory import SAG, Segment, SetpointStream

_FROM_SETPOINT = ("interpolate_from_desired_state", "open_loop_control")  # its name in Humble


class TrajectoryOutput(Output):
    """Streams a point just ahead. Each stream starts from the last one's end, so nothing sinks."""

    message_type = JointTrajectory
    needs_watchdog = False
    _stream: SetpointStream | None = None
    _resting: Mapping[str, float] = {}  # the last point sent

    @staticmethod
    def mismatch(topic: str, parameters: Mapping[str, Any]) -> str | None:
        return None  # the message's type says it all

    @property
    def needed_joints(self) -> tuple[str, ...]:
        return self.link.joints

    def fault(self) -> Fault | None:
        if self._stream is None:
            return None
        moved = [
            name
            for name in self._names
            if name not in self._settings.joints and not self._near_its_setpoint(name)
        ]
        if self._names != self.link.joints:
            self._stream = None
            return Fault("the controller changed")
        return Fault(f"{', '.join(moved)} moved", age=1.0) if moved else None

    def send(self, velocity: Floats, position: Floats, elapsed: float, drive: DriveModel) -> None:
        if self._stream is None:
            self._start(position)
        assert self._stream is not None
        self._position = position
        self._publish(self._stream.advance(velocity, elapsed, position, drive))

    def halt(self, now: float, elapsed: float, drive: DriveModel, fault: Fault | None) -> None:
        # After a held joint has moved, a point would snatch it back.
        if self.fault() is None and self._stream is not None:
            if fault is not None and fault.stalled:
                self._publish(self._stream.retreat(elapsed, self._position, drive))
            else:
                self._publish(self._stream.hold(elapsed))
        self._stream = None

    def _near_its_setpoint(self, name: str) -> bool:
        miss = self._states.positions([name])[0] - self._resting.get(name, math.nan)
        return abs(math.remainder(miss, math.tau)) <= SAG

    def _start(self, position: Floats) -> None:
        self._names, ours = self.link.joints, self._settings.joints
        self._resting = {
            name: self._resting[name] if self._near_its_setpoint(name) else reading
            for name, reading in zip(self._names, self._states.positions(self._names), strict=True)
        }
        start = np.array([self._resting[name] for name in ours])
        # The limits may count an angle on another turn than the driver reports it. The driver's
        # own count stands, unless its description says that it cannot be commanded there.
        self._turns = math.tau * np.round((position - start) / math.tau)
        self._stream = SetpointStream(start + self._turns)
        for joint, name in enumerate(ours):
            axis = self._described.get(name)
            self._turns[joint] *= (
                not axis or lacks_range(axis) or axis.lower <= start[joint] <= axis.upper
            )

    def _publish(self, segment: Segment) -> None:
        held = np.array([self._resting[name] for name in self._names])
        start, end = (self._among(held, each - self._turns) for each in segment[:2])
        due = Duration(seconds=segment.duration).to_msg()
        points = [JointTrajectoryPoint(positions=end, time_from_start=due)]
        if self._starts_from_readings():
            # A point at time zero replaces the reading, which lags and sags, as the start.
            points.insert(0, JointTrajectoryPoint(positions=start))
        self._resting = dict(zip(self._names, end, strict=True))
        self._publisher.publish(JointTrajectory(joint_names=list(self._names), points=points))

    def _starts_from_readings(self) -> bool:
        parameters = self.link.parameters
        choices = [parameters[name] for name in _FROM_SETPOINT if name in parameters]
        return bool(choices) and (
            not any(choices) or parameters.get("interpolation_method") == "none"
        )


OUTPUT = TrajectoryOutput
