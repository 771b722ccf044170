"""Whether a controller is active, where a controller manager can say."""

import importlib.util
import math
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node

from rq_learning.nodes.questions import Question

_SERVICE = "/list_controllers"
_LOOK_PERIOD = 1.0  # [s]
_REPORT_TIME = 2.5  # [s] to wait for the diagnostics, in which Humble's manager lists no states


class ControllerState:
    """Asks the manager in the controller's namespace.

    The `standalone` extra has no type for that service, so there it reads the manager's
    diagnostics. Those do not say whose they are, and so count only if there is one manager.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._can_ask = importlib.util.find_spec("controller_manager_msgs") is not None
        self._question: Question | None = None
        self._reports: Any = None
        self._manager: str | None = None
        self.forget()

    def forget(self) -> None:
        self._states: dict[str, str] | None = None
        self._looked_at = -math.inf

    def problem(self, controller: str, now: float) -> str | None:
        """Say what must happen before the controller of that full name can be used."""
        namespace, _, name = controller.rpartition("/")
        if now - self._looked_at > _LOOK_PERIOD and self._states is None:
            self._looked_at = now
            self._find_manager(namespace, now)
        if self._question is not None:
            self._question.ask(self._request, now)
        if self._states is None:
            expected = self._question or (self._reports and now - self._found_at < _REPORT_TIME)
            return f"{self._manager} to say whether {name} is active" if expected else None
        state = self._states.get(name, "active")
        if state == "active":
            return None
        active = [each for each, its_state in self._states.items() if its_state == "active"]
        return (
            f"{name} to be activated: it is {state}, and {active} are active; see "
            "`ros2 control switch_controllers`"
        )

    def _find_manager(self, namespace: str, now: float) -> None:
        managers = [
            service.rpartition("/")[0]
            for service, _ in self._node.get_service_names_and_types()
            if service.endswith(_SERVICE) and self._offers(service)
        ]
        ours = [each for each in managers if each.rpartition("/")[0] == namespace]
        if not ours or self._manager is not None:
            return
        self._manager, self._found_at = ours[0], now
        if self._can_ask:
            kind = importlib.import_module("controller_manager_msgs.srv").ListControllers
            self._request = kind.Request()
            service = self._manager + _SERVICE
            self._question = Question(self._node, kind, service, self._on_list)
        elif len(managers) == 1:
            self._reports = self._node.create_subscription(
                DiagnosticArray, "/diagnostics", self._on_report, 10
            )

    def _offers(self, service: str) -> bool:
        """Whether a node serves it; a spawner that waits for it lists the name too."""
        namespace, _, name = service.rpartition("/")[0].rpartition("/")
        return (name, namespace or "/") in self._node.get_node_names_and_namespaces()

    def _on_list(self, answer: Any) -> None:
        self._states = {each.name: each.state for each in answer.controller}

    def _on_report(self, report: DiagnosticArray) -> None:
        for status in report.status:
            if status.name.endswith("Controllers Activity"):
                self._states = {
                    pair.key.removesuffix(".state"): pair.value
                    for pair in status.values
                    if pair.key.endswith(".state")
                }
