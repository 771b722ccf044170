"""What the nodes share: parameters, steady timers, heartbeats and diagnostics."""

import dataclasses
import math
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy import task
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_srvs.srv import Trigger

from rq_learning.errors import InputError
from rq_learning.graph import topics
from rq_learning.graph.parameters import NodeSettings, owners
from rq_learning.settings import field_types

NodeSettingsT = TypeVar("NodeSettingsT", bound=NodeSettings)
ResultT = TypeVar("ResultT")

HEARTBEAT_PERIOD = 0.05  # [s]
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_REPORT_PERIOD = 1.0  # [s]
_PATIENT_REPORTS = 3  # before the log says what a node waits for
_OVERDUE_REPORTS = 10  # before it warns: DDS's discovery and a simulator's start take some seconds
_REPEAT_REPORTS = 30
_MAX_COMPLAINTS = 100
_BEATS = 20  # that may queue, from all processes


def stream_qos(keep: bool, depth: int = 1, history: int = 1000) -> QoSProfile:
    """Return a reliable profile. With `keep`, late joiners get the last `history` messages."""
    if keep:
        return QoSProfile(depth=history, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    return QoSProfile(depth=depth)


class SteadyNode(Node):
    """A node whose timers keep running whatever `use_sim_time` and `/clock` do."""

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back every `period` [s]."""
        self.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def start_heartbeat(self, state: Callable[[], str] = str) -> Callable[[], None]:
        """Tell the guard, for as long as this process runs, that it does. Returns one beat."""
        publisher = self.create_publisher(DiagnosticStatus, topics.HEARTBEATS, 5)
        name, instance = self.get_name(), uuid.uuid4().hex

        def beat() -> None:
            publisher.publish(DiagnosticStatus(name=name, hardware_id=instance, message=state()))

        self.every(HEARTBEAT_PERIOD, beat)
        return beat

    def topics_of(self, *types: str) -> list[str]:
        """Return the topics of these types that something publishes."""
        return [
            topic
            for topic, kinds in self.get_topic_names_and_types()
            if set(kinds) & set(types) and self.count_publishers(topic)
        ]


class GraphNode(SteadyNode, Generic[NodeSettingsT]):
    """One of the graph's four nodes."""

    def __init__(self, name: str, group: type[NodeSettingsT]) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.settings = self._declare(group)
        # In lock step no message may be missed; in any simulation, none that the log needs.
        self.qos = stream_qos(self.settings.lock_step)
        self.logged_qos = stream_qos(self.settings.simulated)
        self._complaints: set[str] = set()
        self._waiting: tuple[str | None, int] = (None, 0)
        self._last_report = time.monotonic()
        self._work: list[float] = []
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.every(_REPORT_PERIOD, self._report)

    def input_qos(self, depth: int = 1) -> QoSProfile:
        """Return the profile for reading a stream that the control loop waits on.

        After one lost message, a reliable reader holds back the later ones until it is sent
        again, which with Fast DDS can take 3 s.
        """
        if self.settings.lock_step:
            return self.qos
        return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)

    def hear_heartbeats(self, callback: Callable[[DiagnosticStatus], None]) -> None:
        qos = _BEATS if self.settings.lock_step else self.input_qos(_BEATS)
        self.create_subscription(DiagnosticStatus, topics.HEARTBEATS, callback, qos)

    def waiting_for(self) -> str | None:
        """Say what is missing, and what there is instead."""
        return None

    def waits_by_design(self) -> bool:
        """Whether the wait is no sign of a fault."""
        return False

    def status(self) -> Mapping[str, object]:
        """Return the values for `/diagnostics`; "state" is its headline."""
        return {"state": "running"}

    def finish(self) -> None:
        """Do what must be done before the process exits."""

    def offer(self, name: str, action: Callable[[], str | Awaitable[str]]) -> None:
        """Offer `action` as a Trigger service below this node's name. It may await `result_of`."""

        async def serve(_: Any, response: Any) -> Any:
            try:
                answer = action()
                response.message = answer if isinstance(answer, str) else await answer
                response.success = True
            except (InputError, OSError) as error:
                response.message = str(error)
            self.get_logger().info(response.message)
            return response

        # In the default group, a service that waits would hold up every other callback.
        self.create_service(Trigger, f"~/{name}", serve, callback_group=ReentrantCallbackGroup())

    async def result_of(self, work: Future[ResultT]) -> ResultT:
        """Wait for another thread's work, while this node's other callbacks go on."""
        finished: Any = task.Future(executor=self.executor)
        work.add_done_callback(lambda _: finished.set_result(None))
        await finished
        return work.result()

    def note_work(self, started: float) -> None:
        """Count an output, whose input arrived at `started` on the steady clock."""
        self._work.append(time.monotonic() - started)

    def complain_once(self, message: str) -> None:
        """Log a fault of the input, but not again for each message that has it."""
        if message not in self._complaints and len(self._complaints) < _MAX_COMPLAINTS:
            self._complaints.add(message)
            self.get_logger().error(message)

    def _declare(self, group: type[NodeSettingsT]) -> NodeSettingsT:
        """Check the given values ourselves: rclpy refuses 1 for 1.0, and ignores a misspelling."""
        given = {}
        for name, parameter in self.get_parameters_by_prefix("").items():
            # ROS has parameters of its own, and a `/**` section brings the other nodes'.
            if name in field_types(group) or not (owners(name) or _belongs_to_ros(name)):
                given[name] = parameter.value
                self.undeclare_parameter(name)
        settings = group.from_mapping(
            {k: v for k, v in given.items() if v not in (None, "", "null")}
        )
        for field in dataclasses.fields(group):
            value = getattr(settings, field.name)
            descriptor = _descriptor(field.metadata, value)
            self.declare_parameter(field.name, value, descriptor, ignore_override=True)
        return settings

    def _report(self) -> None:
        now, missing = time.monotonic(), self.waiting_for()
        reports = self._waiting[1] + 1 if missing == self._waiting[0] else 1
        self._waiting = (missing, reports)
        overdue = reports % _REPEAT_REPORTS == _OVERDUE_REPORTS
        if missing and overdue and not self.waits_by_design():
            self.get_logger().warning(f"Waiting for {missing}")
        elif missing and (overdue or (reports == _PATIENT_REPORTS and not self.settings.simulated)):
            self.get_logger().info(f"Waiting for {missing}")
        values = {
            "rate_hz": len(self._work) / (now - self._last_report),
            "latency_ms": 1000 * max(self._work, default=math.nan),
            **self.status(),
        }
        self._work, self._last_report = [], now
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if missing else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            hardware_id=self.get_namespace(),
            message=f"waiting for {missing}" if missing else str(values["state"]),
            values=[
                KeyValue(key=key, value=f"{value:.3g}" if isinstance(value, float) else str(value))
                for key, value in values.items()
            ],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def _belongs_to_ros(name: str) -> bool:
    return name.startswith(("use_sim_time", "start_type_description_service", "qos_overrides."))


def _descriptor(rules: Mapping[str, Any], value: Any) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=rules["description"],
        additional_constraints=", ".join(rules["choices"]),
        read_only=True,
        dynamic_typing=value is None,
    )
    low, high = rules["low"], rules["high"]
    if math.isfinite(high) and type(value) is float:
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=float(low), to_value=float(high))
        ]
    elif math.isfinite(high) and type(value) is int:
        descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    return descriptor
