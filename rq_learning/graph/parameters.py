"""Each node's parameters. A name that several nodes have means the same in all of them."""

import contextlib
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rq_learning.errors import InputError
from rq_learning.graph import topics
from rq_learning.learners.catalogue import ALGORITHMS
from rq_learning.robot.axis import Axis
from rq_learning.robot.scara import JOINTS, scara_axes
from rq_learning.safety.limits import TOP_SPEED, Limits, LimitSettings, UnknownLimitsError
from rq_learning.safety.workspace import WorkspaceSettings
from rq_learning.servos import SERVOS, make_servo
from rq_learning.settings import Settings, field_types, setting
from rq_learning.sim.camera import CameraSettings
from rq_learning.tracking.policy_store import PolicyStore
from rq_learning.tracking.settings import Period, PolicySettings, Seed
from rq_learning.tracking.task import Task
from rq_learning.vision.features import View
from rq_learning.vision.tool import ToolSettings

CONTROLLERS = (*ALGORITHMS, *SERVOS)
MAX_JOINTS = 8
MAX_CONTROLLER_JOINTS = 255
_ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


def check_ros_name(what: str, name: str) -> None:
    """Refuse a topic or namespace that ROS would."""
    if not _ROS_NAME.fullmatch(name):
        raise InputError(f"{what} must be letters, digits and _ between slashes, not {name!r}")


@dataclass(frozen=True)
class NodeSettings(Settings):
    """What every node has."""

    simulated: bool = setting(False, "The arm is the simulator's")
    lock_step: bool = setting(False, "Each node answers each step once, with no wall-clock timing")
    joints: tuple[str, ...] = setting(JOINTS, f"The joints to drive, 1 to {MAX_JOINTS}")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= len(self.joints) <= MAX_JOINTS:
            raise InputError(f"joints must name 1 to {MAX_JOINTS} joints, not {len(self.joints)}")
        if len(set(self.joints)) < len(self.joints):
            raise InputError(f"joints must name different joints, not {list(self.joints)}")
        if self.lock_step and not self.simulated:
            raise InputError("lock_step turns the timeouts off, so it needs simulated")
        for name in field_types(type(self)):
            if name.endswith("_topic") and getattr(self, name) is not None:
                check_ros_name(name, getattr(self, name))


@dataclass(frozen=True)
class JointStateSettings(NodeSettings):
    """What the nodes that read joint states have."""

    joint_states_topic: str = setting(topics.JOINT_STATES, "Where the driver publishes positions")
    timeout: float = setting(0.2, "An input older than this stops the arm [s]", 0.05, 2)


@dataclass(frozen=True)
class Description(WorkspaceSettings):
    """What the nodes that read the URDF have."""

    description_topic: str = setting(topics.DESCRIPTION, "Where the URDF is published, if anywhere")


@dataclass(frozen=True)
class Interface(Settings):
    """What the guard and the simulated arm have."""

    interface: str = setting("velocity", "The kind of controller", choices=tuple(topics.COMMANDS))


@dataclass(frozen=True)
class SimulatorSettings(CameraSettings, Interface, Period, Seed, NodeSettings):
    """The simulator's parameters."""

    frame_rate: float = setting(
        30.0, "Frames a second; in lock step, a period takes its place", 10, 120
    )
    steps: int | None = setting(None, "In lock step, stand still after this many steps", 1)

    @property
    def takes_interface(self) -> bool:
        """Whether the simulated arm has that kind of controller."""
        return self.interface == "velocity" or (self.spatial and self.interface == "position")


@dataclass(frozen=True)
class FeatureExtractorSettings(ToolSettings, View, JointStateSettings):
    """The feature extractor's parameters."""

    image_topic: str = setting(topics.CAMERA, "The camera's Image or CompressedImage topic")


@dataclass(frozen=True)
class LearnerSettings(PolicySettings, Description, NodeSettings):
    """The learner's parameters."""

    algorithm: str | None = setting(
        None,
        "The learner or servo; unset: the policy file's, else cq-plan",
        choices=CONTROLLERS,
    )
    kinematics: bool = setting(
        True,
        "Where limit_tool applies, learn by the twist of the last joint's link, which carries the "
        "camera; false with a fixed camera",
    )
    marker_frame: str | None = setting(
        None,
        f"The camera's optical frame, for rviz; unset: {topics.OPTICAL_FRAME} or, if the URDF has "
        "none, the link that the joints move",
    )
    marker_depth: float = setting(0.19, "How far before the camera rviz draws [m]", 0.01, 10)

    def task(self, axes: Sequence[Axis], any_pace: bool = False) -> Task:
        """Return the run's task, given the guard's axes and whether its controller has a pace."""
        named = (axis._replace(name=name) for axis, name in zip(axes, self.joints, strict=True))
        return Task(self.features, tuple(named), self.step_period(any_pace))

    @property
    def uses_screws(self) -> bool:
        """Whether the learner waits for the URDF, which the guard then needs too."""
        return self.kinematics and self.limits_tool(self.joints)

    def screws(self, urdf: str) -> dict[int, tuple[float, ...]] | None:
        """Return the joints' screws, unless another joint, at an unknown angle, lies among them."""
        from rq_learning.robot.chain import Chain, moving_joints  # PyBullet is slow to import

        last = moving_joints(urdf, self.joints)[-len(self.joints) :]
        return Chain(urdf, self.joints).screws() if set(last) == set(self.joints) else None

    def policy_store(self) -> PolicyStore:
        """Open the policy, or refuse it, before anything is known of the arm but its joints."""
        task = self.task([Axis(name, velocity=TOP_SPEED) for name in self.joints])
        servo = functools.partial(make_servo, self.algorithm) if self.algorithm in SERVOS else None
        return PolicyStore(self, task, self.simulated, servo)


@dataclass(frozen=True)
class GuardSettings(LimitSettings, Interface, Description, JointStateSettings):
    """The guard's parameters."""

    enable: bool = setting(False, "Allow motion from the start, without the enable service")
    command_topic: str | None = setting(
        None, f"The controller's topic; unset: {' or '.join(topics.COMMANDS.values())}"
    )
    controller_joints: tuple[str, ...] | None = setting(
        None, "All the controller's joints in its order, if it cannot be asked; unset: joints"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        with contextlib.suppress(UnknownLimitsError):  # the description may yet bring them
            self.limits(self.joints, {})
        if self.controller_joints is not None:
            self.check_controller_joints(self.controller_joints, "controller_joints")

    def scara_limits(self) -> Limits:
        """Return the limits for the simulated SCARA."""
        return self.limits(JOINTS, scara_axes())

    @property
    def driver_topic(self) -> str:
        return self.command_topic or topics.COMMANDS[self.interface]

    def check_controller_joints(self, names: tuple[str, ...], source: str) -> None:
        """Refuse a controller that does not own each of our joints once."""
        if any(names.count(joint) != 1 for joint in self.joints):
            raise InputError(f"{source} {list(names)} must hold each of joints {list(self.joints)}")
        if len(names) > MAX_CONTROLLER_JOINTS:
            raise InputError(f"{source} has more than {MAX_CONTROLLER_JOINTS} joints")


NODE_SETTINGS: dict[str, type[NodeSettings]] = {
    "simulator": SimulatorSettings,
    "feature_extractor": FeatureExtractorSettings,
    "learner": LearnerSettings,
    "guard": GuardSettings,
}
# A file never decides whether, or what, moves: these come from the command line.
LAUNCH_ONLY = ("simulated", "lock_step", "enable", "steps", "simulated_arm")


def owners(name: str) -> list[str]:
    """Return the nodes that have a parameter."""
    return [node for node, settings in NODE_SETTINGS.items() if name in field_types(settings)]
