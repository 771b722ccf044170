"""What every kind of output does."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from rq_learning.arrays import Floats
from rq_learning.graph.parameters import GuardSettings
from rq_learning.graph.topics import COMMANDS
from rq_learning.nodes.base import GraphNode
from rq_learning.nodes.controller_link import ControllerLink
from rq_learning.nodes.joint_states import JointStates
from rq_learning.nodes.messages import floats
from rq_learning.robot.axis import Axis
from rq_learning.safety.drive_model import DriveModel
from rq_learning.safety.fault import Fault

TICK = 0.02  # [s] between the guard's commands, at most
# A stop is repeated for this long [s]; then the topic is left to whoever else drives the arm.
STOP_BURST = 0.5


class Output(ABC):
    """Moves our joints at given velocities, and holds the controller's other joints still."""

    message_type: ClassVar[Any]
    # Whether the controller goes on with its last command, so that the watchdog must stop it.
    needs_watchdog: ClassVar[bool]

    def __init__(
        self, node: GraphNode[GuardSettings], states: JointStates, described: Mapping[str, Axis]
    ) -> None:
        self._settings, self._states, self._described = node.settings, states, described
        self._publisher = node.create_publisher(
            self.message_type, node.settings.driver_topic, node.qos
        )
        self.link = ControllerLink(node, self._publisher, self.mismatch)

    @staticmethod
    @abstractmethod
    def mismatch(topic: str, parameters: Mapping[str, Any]) -> str | None:
        """Say why a controller with these parameters is of another kind, if it is."""

    @abstractmethod
    def send(self, velocity: Floats, position: Floats, elapsed: float, drive: DriveModel) -> None:
        """Move at `velocity` from the measured `position`, `elapsed` [s] after the last call."""

    @abstractmethod
    def halt(self, now: float, elapsed: float, drive: DriveModel, fault: Fault | None) -> None:
        """Stop at once. It is called on every tick in which the arm may not move."""

    @property
    def needed_joints(self) -> tuple[str, ...]:
        """The joints whose readings must be fresh and sound."""
        return self._settings.joints

    def stop_message(self) -> Any:
        """Return what the watchdog would send in the guard's place."""
        return None

    def fault(self) -> Fault | None:
        """Say why it is not safe to go on, if it is not."""
        return None

    def insist(self) -> None:  # noqa: B027
        """Make the next `halt` speak, even to an arm that we did not set moving."""

    def renew_stop(self) -> None:  # noqa: B027
        """Make the next `halt` speak again: the last stop may not have been heard."""

    def _among(self, others: Floats, ours: Floats) -> list[float]:
        """Return values for all the controller's joints, in its order."""
        values = others.copy()
        values[[self.link.joints.index(name) for name in self._settings.joints]] = ours
        return floats(values)


def forward_mismatch(wanted: str, topic: str, parameters: Mapping[str, Any]) -> str | None:
    """Tell the forward controllers apart: their one message means something else to each."""
    kinds = [parameters.get("interface_name"), *parameters.get("interface_names", ())]
    if not any(kinds) and wanted not in topic:
        kinds = [
            kind for kind in ("position", "velocity", "effort") if f"{kind}_controller" in topic
        ]
    others = [kind.rpartition("/")[2] for kind in kinds if kind and not kind.endswith(wanted)]
    if not others:
        return None
    instead = f", or set interface: {others[0]}" if others[0] in COMMANDS else ""
    return (
        f"commands {others[0]}, not {wanted}. Set command_topic to a forward controller whose "
        f"interface_name is {wanted}{instead}"
    )
