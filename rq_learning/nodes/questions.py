"""Asking other nodes, without ever waiting for them."""

import math
from collections.abc import Callable
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

_ANSWER_TIME = 0.5  # [s]


class Question:
    """A request that can be asked again: DDS drops a reply that overtakes discovery."""

    def __init__(
        self, node: Node, kind: Any, service: str, on_answer: Callable[[Any], None]
    ) -> None:
        self._node, self._on_answer = node, on_answer
        self._client: Any = node.create_client(kind, service)
        self._asked_at = -math.inf
        self._pending: list[Any] = []

    def ask(self, request: Any, now: float) -> None:
        """Send the request, unless it went out a moment ago."""
        if now - self._asked_at > _ANSWER_TIME and self._client.service_is_ready():
            if len(self._pending) > 10:  # a slow answer still counts
                self._client.remove_pending_request(self._pending.pop(0))
            self._asked_at = now
            self._pending.append(self._client.call_async(request))
            self._pending[-1].add_done_callback(self._answered)

    def close(self) -> None:
        self._node.destroy_client(self._client)

    def _answered(self, future: Any) -> None:
        if future in self._pending and not future.cancelled():
            self._pending.remove(future)
            self._on_answer(future.result())


class ParameterQuestion:
    """Reads those of `names` that a node has. Asking for one that it lacks would spoil the rest."""

    def __init__(self, node: Node, owner: str, names: tuple[str, ...]) -> None:
        self.values: dict[str, Any] | None = None
        self._names = names
        self._present: list[str] | None = None
        self._list = Question(node, ListParameters, f"{owner}/list_parameters", self._on_names)
        self._get = Question(node, GetParameters, f"{owner}/get_parameters", self._on_values)

    def ask(self, now: float) -> None:
        if self._present is None:
            self._list.ask(ListParameters.Request(), now)
        elif self.values is None:
            self._get.ask(GetParameters.Request(names=self._present), now)

    def close(self) -> None:
        self._list.close()
        self._get.close()

    def _on_names(self, answer: Any) -> None:
        if self._present is None:
            self._present = [name for name in self._names if name in answer.result.names]

    def _on_values(self, answer: Any) -> None:
        values = map(parameter_value_to_python, answer.values)
        found = zip(self._present or (), values, strict=False)
        self.values = {name: value for name, value in found if value is not None}
