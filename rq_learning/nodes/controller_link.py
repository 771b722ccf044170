"""Is this the controller that we think? Nothing is published until each listener is known."""

from collections.abc import Callable, Mapping
from typing import Any

from rq_learning.errors import InputError
from rq_learning.graph.parameters import GuardSettings
from rq_learning.nodes.base import GraphNode
from rq_learning.nodes.controller_state import ControllerState
from rq_learning.nodes.questions import ParameterQuestion

# Discovery gets this long [s] to bring a node's services, or an arm's description.
DISCOVERY_TIME = 1.0
_NAMING_TIME = 5.0  # [s] for discovery to say which node a subscription belongs to
_PARAMETERS = (
    "joints",
    "interface_name",
    "interface_names",
    "interpolate_from_desired_state",
    "open_loop_control",
    "interpolation_method",
)
# The names of nodes that listen to any topic, and drive nothing.
_BYSTANDERS = (
    "_ros2cli",
    "rosbag2",
    "track_",
    "rqt",
    "rviz",
    "foxglove",
    "rosbridge",
    "plotjuggler",
)
_UNNAMED = "_NODE_NAME_UNKNOWN_"


class _Listener:
    """One subscription to the command topic. `parameters` is None until its node has answered."""

    def __init__(self, node: GraphNode[GuardSettings], name: str, named: bool, now: float) -> None:
        self.name, self.named, self._node, self._since = name, named, node, now
        self._question: ParameterQuestion | None = None
        self.parameters: Mapping[str, Any] | None = None

    def identify(self, now: float) -> None:
        if self._question is None and self._has_parameters():
            self._question = ParameterQuestion(self._node, self.name, _PARAMETERS)
        if self._question is not None:
            self._question.ask(now)
            self.parameters = self._question.values
        elif now - self._since > (DISCOVERY_TIME if self.named else _NAMING_TIME):
            self.parameters = {}  # a plain driver

    def close(self) -> None:
        if self._question is not None:
            self._question.close()

    def _has_parameters(self) -> bool:
        service = f"{self.name}/get_parameters"
        return any(name == service for name, _ in self._node.get_service_names_and_types())


class ControllerLink:
    """Asks each listener for its kind and its joints: a wrong command throws the arm, or kills it.

    Where nobody names the joints, `controller_joints` stands, or else ours.
    """

    def __init__(
        self,
        node: GraphNode[GuardSettings],
        publisher: Any,
        mismatch: Callable[[str, Mapping[str, Any]], str | None],
    ) -> None:
        self._node, self._publisher, self._mismatch = node, publisher, mismatch
        self.topic: str = publisher.topic_name
        self._type = (
            f"{publisher.msg_type.__module__.partition('.')[0]}/msg/{publisher.msg_type.__name__}"
        )
        self._owner = self.topic.rpartition("/")[0]
        self._listeners: dict[tuple[bytes, str], _Listener] = {}
        self._controller: _Listener | None = None
        self._had_parameters, self._controllers_found = False, 0
        self._state = ControllerState(node)
        self._inactive: str | None = None
        self.joints = node.settings.controller_joints or node.settings.joints
        self.parameters: Mapping[str, Any] = {}

    @property
    def identified(self) -> bool:
        """Whether it is safe to publish. The controller may still be inactive."""
        return self._controller is not None

    @property
    def identity(self) -> str:
        """A number that changes with the controller, and its node's name if it has parameters."""
        name = self._controller.name if self._controller and self.parameters else ""
        return f"{self._controllers_found} {name}"

    @property
    def inactive(self) -> str | None:
        """What must happen before the identified controller acts on our commands."""
        return self._inactive if self.identified else None

    def update(self, now: float) -> None:
        """Look at who listens now. A controller of another kind is an error."""
        try:
            self._identify_listeners(now)
        except InputError:
            self._controller = None
            raise
        if self._controller not in self._listeners.values():
            self._controller = None
            self._state.forget()
        unknown = [each for each in self._listeners.values() if each.parameters is None]
        # A newcomer may be a recorder, so only the topic's own node can displace a plain driver.
        if not self.parameters and any(each.name == self._owner and each.named for each in unknown):
            self._controller = None
        if self._listeners and not unknown and self._publisher.get_subscription_count():
            self._choose(max(self._listeners.values(), key=lambda each: bool(each.parameters)))
        if self._controller is not None and self.parameters:
            self._inactive = self._state.problem(self._controller.name, now)

    def missing(self) -> str | None:
        """Say where a controller is expected, and where there are some."""
        if self.identified:
            return self._inactive
        if silent := [each.name for each in self._listeners.values() if each.parameters is None]:
            return f"the parameters of {silent[0]}, which listens on {self.topic}"
        others = [
            topic
            for topic, _ in self._node.get_topic_names_and_types()
            if topic.endswith(("/commands", "/joint_trajectory"))
            and self._node.count_subscribers(topic)
        ]
        return (
            f"a controller that takes {self._type} on {self.topic}; controllers listen on {others}"
        )

    def _choose(self, listener: _Listener) -> None:
        assert listener.parameters is not None
        if self._had_parameters and not listener.parameters:
            return  # whatever is left when a controller has gone is not its successor
        if listener is not self._controller:
            if names := tuple(listener.parameters.get("joints", ())):
                self._node.settings.check_controller_joints(names, f"{listener.name}'s joints")
                self.joints = names
            self._controller, self.parameters = listener, listener.parameters
            self._had_parameters = bool(self.parameters)
            self._controllers_found += 1

    def _identify_listeners(self, now: float) -> None:
        gone, self._listeners = self._listeners, {}
        for each in self._node.get_subscriptions_info_by_topic(self.topic):
            if each.node_name.startswith(_BYSTANDERS):
                continue
            named = each.node_name != _UNNAMED
            name = f"{each.node_namespace.rstrip('/')}/{each.node_name}" if named else self._owner
            key = (bytes(each.endpoint_gid), each.node_name)
            listener = gone.pop(key) if key in gone else _Listener(self._node, name, named, now)
            self._listeners[key] = listener
            if listener.parameters is None:
                listener.identify(now)
                self._refuse_another_kind(listener, each.topic_type)
        for listener in gone.values():
            listener.close()

    def _refuse_another_kind(self, listener: _Listener, message_type: str) -> None:
        if listener.parameters is None:
            return
        why = self._mismatch(self.topic, listener.parameters)
        if message_type != self._type:
            why = f"takes {message_type}, not {self._type}. Set interface to match command_topic"
        if why:
            raise InputError(f"{listener.name}, which listens on {self.topic}, {why}")
