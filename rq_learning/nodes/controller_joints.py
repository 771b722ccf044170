"""Which joints a controller owns, and in which order."""

import math
from typing import Any

from rcl_interfaces.srv import GetParameters

from rq_learning.nodes.base import GraphNode
from rq_learning.nodes.parameters import GuardSettings

_ANSWER_TIME = 0.5  # [s]


class ControllerJoints:
    """Asks the controller for its `joints` parameter: a command of the wrong length kills it.

    Where there is nobody to ask, `controller_joints` stands, or else our two joints.
    """

    def __init__(self, node: GraphNode[GuardSettings], command_topic: str) -> None:
        self._node = node
        self._controller = command_topic.rpartition("/")[0]
        self._client: Any = node.create_client(GetParameters, f"{self._controller}/get_parameters")
        self._asked_at = -math.inf
        self._answered = False
        self._question: Any = None
        self.names = node.settings.controller_joints or node.settings.joints

    def known(self, now: float) -> bool:
        """Whether `names` can be trusted. A controller that appears, or comes back, is asked."""
        if not self._client.service_is_ready():
            self._answered = False
            return True
        # DDS drops a reply that overtakes discovery, so ask until one comes.
        if not self._answered and now - self._asked_at > _ANSWER_TIME:
            if self._question is not None:
                self._client.remove_pending_request(self._question)
            self._asked_at = now
            self._question = self._client.call_async(GetParameters.Request(names=["joints"]))
            self._question.add_done_callback(self._on_answer)
        return self._answered

    def _on_answer(self, question: Any) -> None:
        for value in question.result().values:
            if names := tuple(value.string_array_value):
                self._node.settings.check_controller_joints(names, f"{self._controller}'s joints")
                self.names = names
        self._answered, self._question = True, None
