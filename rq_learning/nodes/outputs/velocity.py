"""A forward velocity controller, which holds its last command for ever."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from std_msgs.msg import Float64MultiArray

from rq_learning.arrays import Floats
from rq_learning.nodes.outputs.base import STOP_BURST, Output, forward_mismatch
from rq_learning.safety.drive_model import DriveModel
from rq_learning.safety.fault import Fault


class VelocityOutput(Output):
    """Says nothing until the arm is first to move, or is told to stop."""

    message_type = Float64MultiArray
    needs_watchdog = True
    _halted_at = -math.inf  # infinite while a stop is owed
    _has_spoken = False

    @staticmethod
    def mismatch(topic: str, parameters: Mapping[str, Any]) -> str | None:
        return forward_mismatch("velocity", topic, parameters)

    def send(self, velocity: Floats, position: Floats, elapsed: float, drive: DriveModel) -> None:
        self.insist()
        data = self._among(np.zeros(len(self.link.joints)), velocity)
        self._publisher.publish(Float64MultiArray(data=data))

    def halt(self, now: float, elapsed: float, drive: DriveModel, fault: Fault | None) -> None:
        self._halted_at = min(self._halted_at, now)
        if now - self._halted_at < STOP_BURST:
            self._publisher.publish(self.stop_message())

    def stop_message(self) -> Float64MultiArray:
        return Float64MultiArray(data=[0.0] * len(self.link.joints))

    def insist(self) -> None:
        self._has_spoken, self._halted_at = True, math.inf

    def renew_stop(self) -> None:
        if self._has_spoken:
            self.insist()


OUTPUT = VelocityOutput
