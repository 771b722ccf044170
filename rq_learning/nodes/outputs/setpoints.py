"""What the outputs share that command positions, and so stop by themselves."""

import math
from abc import abstractmethod
from collections.abc import Mapping

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.nodes.outputs.base import Output
from rq_learning.robot.urdf import lacks_range
from rq_learning.safety.drive_model import DriveModel
from rq_learning.safety.fault import Fault
from rq_learning.safety.trajectory import SAG, Segment, SetpointStream


class SetpointOutput(Output):
    """Each stream of setpoints starts from the last one's end, so that nothing sinks."""

    needs_watchdog = False
    _stream: SetpointStream | None = None
    _resting: Mapping[str, float] = {}  # the last setpoints sent

    @abstractmethod
    def _publish(self, segment: Segment) -> None:
        """Send a segment of our joints' setpoints, by `_for_controller`."""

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

    def _for_controller(self, ours: Floats) -> list[float]:
        """Return setpoints for all the controller's joints, and note them as the last sent."""
        held = np.array([self._resting[name] for name in self._names])
        setpoints = self._among(held, ours - self._turns)
        self._resting = dict(zip(self._names, setpoints, strict=True))
        return setpoints
