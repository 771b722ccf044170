"""The node inside `rq-learning track`: it scores and logs the run, and moves nothing."""

import json
import math
import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from rq_learning.arrays import Floats
from rq_learning.graph import topics
from rq_learning.graph.parameters import NodeSettings, SimulatorSettings
from rq_learning.graph.plan import Graph
from rq_learning.nodes import messages
from rq_learning.nodes.base import LATCHED, SteadyNode, stream_qos
from rq_learning.runs.run_log import Row
from rq_learning.runs.truth import true_columns
from rq_learning.safety.fault import Fault
from rq_learning.tracking.task import Task

if TYPE_CHECKING:  # only a run that records needs rosbags
    from rq_learning.nodes.recorder import Recorder

_KEPT_MESSAGES = 2000


class Monitor(SteadyNode):
    """Joins each command with the features that it answers and, in simulation, the truth."""

    def __init__(
        self,
        graph: Graph,
        on_step: Callable[[Row], None],
        on_fault: Callable[[Fault], None],
        recorder: "Recorder | None",
    ) -> None:
        super().__init__(f"track_{graph.part}", namespace=graph.namespace)
        self._settings = settings = graph.settings(NodeSettings)
        self._rig, self._on_step = graph.settings(SimulatorSettings), on_step
        self._commands: deque[tuple[float, float, Floats]] = deque(maxlen=_KEPT_MESSAGES)
        self._features: dict[float, JointState] = {}
        self._truths: dict[float, JointState] = {}
        self._task: Task | None = None
        self._first_time = self._began = self._ended = math.inf
        qos = stream_qos(settings.simulated, depth=100)
        self.create_subscription(JointState, topics.JOINT_VELOCITIES, self._on_command, qos)
        self.create_subscription(JointState, topics.FEATURES, self._keeper(self._features), qos)
        self.create_subscription(
            DiagnosticStatus, topics.FAULTS, lambda status: on_fault(Fault.from_status(status)), 10
        )
        self.create_subscription(String, topics.TASK, self._on_task, LATCHED)
        if settings.simulated:
            keeper = self._keeper(self._truths)
            self.create_subscription(JointState, topics.GROUND_TRUTH, keeper, qos)
        else:
            self.start_heartbeat()
        if recorder is not None:
            recorder.attach(self, graph)

    @property
    def wall_time(self) -> float:
        """Time [s] from the first sign of a second step to the last step."""
        return self._ended - self._began

    def _on_task(self, message: String) -> None:
        self._task = Task.from_description(json.loads(message.data))
        self._join()

    def _keeper(self, kept: dict[float, JointState]) -> Callable[[Any], None]:
        def keep(message: JointState) -> None:
            kept[messages.seconds(message.header.stamp)] = message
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
        for stamp, now, command in list(self._commands) if self._task else ():
            if stamp in self._features and (stamp in self._truths or not self._settings.simulated):
                while self._commands.popleft()[2] is not command:
                    pass
                self._first_time = min(self._first_time, now)
                self._report(now - self._first_time, stamp, command)

    def _report(self, elapsed: float, stamp: float, command: Floats) -> None:
        assert self._task is not None
        self._ended, task, truth = time.monotonic(), self._task, {}
        observation = messages.pick(self._features[stamp], "position", task.names)
        if (message := self._truths.get(stamp)) is not None:
            told = dict(zip(message.name, message.position, strict=True))
            truth = true_columns(self._rig, task, task.split(observation)[1], told)
        self._on_step(Row(task, elapsed, observation, command, truth))
