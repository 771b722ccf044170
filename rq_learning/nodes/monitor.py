"""The node inside `rq-learning track`: it scores and logs the run, and moves nothing."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import JointState

from rq_learning.arrays import Floats
from rq_learning.nodes import messages, topics
from rq_learning.nodes.base import SteadyNode, stream_qos
from rq_learning.nodes.graph import Graph
from rq_learning.nodes.parameters import NodeSettings
from rq_learning.safety.fault import Fault
from rq_learning.scara.task import FEATURES

if TYPE_CHECKING:  # only a run that records needs rosbags
    from rq_learning.nodes.recorder import Recorder

_KEPT_MESSAGES = 2000


class Monitor(SteadyNode):
    """Joins each command with the features that it answers and, in simulation, the truth."""

    def __init__(
        self,
        graph: Graph,
        on_step: Callable[[dict[str, float]], None],
        on_fault: Callable[[Fault], None],
        recorder: "Recorder | None",
    ) -> None:
        super().__init__(f"track_{graph.part}", namespace=graph.namespace)
        self._settings = settings = graph.settings(NodeSettings)
        self._on_step = on_step
        self._commands: deque[tuple[float, float, Floats]] = deque(maxlen=_KEPT_MESSAGES)
        self._features: dict[float, Floats] = {}
        self._truths: dict[float, Floats] = {}
        self._first_time = self._began = self._ended = math.inf
        qos = stream_qos(settings.simulated, depth=100)
        self.create_subscription(JointState, topics.JOINT_VELOCITIES, self._on_command, qos)
        self.create_subscription(
            JointState, topics.FEATURES, self._keeper(self._features, FEATURES), qos
        )
        self.create_subscription(
            DiagnosticStatus, topics.FAULTS, lambda status: on_fault(Fault.from_status(status)), 10
        )
        if settings.simulated:
            keeper = self._keeper(self._truths, topics.GROUND_TRUTH_NAMES)
            self.create_subscription(JointState, topics.GROUND_TRUTH, keeper, qos)
        else:
            self.start_heartbeat()
        if recorder is not None:
            recorder.attach(self, graph)

    @property
    def wall_time(self) -> float:
        """Time [s] from the first sign of a second step to the last step."""
        return self._ended - self._began

    def _keeper(self, kept: dict[float, Floats], names: tuple[str, ...]) -> Callable[[Any], None]:
        def keep(message: JointState) -> None:
            kept[messages.seconds(message.header.stamp)] = messages.pick(message, "position", names)
            if len(kept) > 1:
                self._began = min(self._began, time.monotonic())
            if len(kept) > _KEPT_MESSAGES:
                del kept[next(iter(kept))]
            self._join()

        return keep

    def _on_command(self, message: JointState) -> None:
        stamp = messages.seconds(message.header.stamp)
        now = stamp if self._settings.simulated else time.monotonic()
        self._commands.append(
            (stamp, now, messages.pick(message, "velocity", self._settings.joints))
        )
        self._join()

    def _join(self) -> None:
        """Report each step that is whole. One before it has lost a part, and is dropped."""
        for stamp, now, command in list(self._commands):
            if stamp in self._features and (stamp in self._truths or not self._settings.simulated):
                while self._commands.popleft()[2] is not command:
                    pass
                self._first_time = min(self._first_time, now)
                self._report(now - self._first_time, stamp, command)

    def _report(self, elapsed: float, stamp: float, command: Floats) -> None:
        features, self._ended = self._features[stamp], time.monotonic()
        truth = self._truths.get(stamp, np.full(4, math.nan))
        offset = truth[2:] - truth[:2] if self._settings.simulated else features[:2]
        row = {"time": elapsed, "error_mm": 1000 * math.hypot(*offset)}
        row["seen"] = int(np.isfinite(features[0]))
        names = (*map(str.lower, FEATURES), "command1", "command2", *topics.GROUND_TRUTH_NAMES)
        self._on_step(row | dict(zip(names, np.r_[features, command, truth].tolist(), strict=True)))
