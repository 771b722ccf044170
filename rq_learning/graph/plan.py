"""Which processes make up a run, with which arguments. `ros2 launch` and `track` share it."""

import difflib
import json
import logging
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rq_learning.errors import InputError
from rq_learning.graph.parameter_file import read_parameters
from rq_learning.graph.parameters import (
    NODE_SETTINGS,
    FeatureExtractorSettings,
    GuardSettings,
    LearnerSettings,
    SimulatorSettings,
    check_ros_name,
    owners,
)
from rq_learning.paths import user_path
from rq_learning.robot.scara import JOINTS, scara_urdf
from rq_learning.robot.urdf import described_axes
from rq_learning.servos import SCARA_SERVOS
from rq_learning.settings import SettingsT, checked_value, field_types, require_known
from rq_learning.sim.motions import make_motion
from rq_learning.tracking.simulated_arm import SIMULATED_ARM, SimulatedArm
from rq_learning.tracking.task import CONTROL_PERIOD

PARTS = {
    "all": ("simulator", "feature_extractor", "learner", "guard"),
    "robot": ("simulator", "feature_extractor", "guard"),
    "learner": ("learner",),
}
# Nodes end when the process with this id is no longer their parent.
LAUNCHER_VARIABLE = "RQ_LEARNING_LAUNCHER"
# These describe real hardware. Left in force, they could wire a simulated run to it.
_HARDWARE = (
    "joints",
    "joint_states_topic",
    "image_topic",
    "interface",
    "command_topic",
    "controller_joints",
    "prismatic_joints",
    "description_topic",
    "marker_frame",
    "target",
    "hue",
    "aruco_dictionary",
    "aruco_id",
    "tool_hue",
    "tool_aruco_id",
    "tool_link",
)


@dataclass(frozen=True)
class Graph:
    """A checked plan of a run."""

    namespace: str
    part: str
    values: Mapping[str, Any]

    @property
    def nodes(self) -> list[str]:
        return [
            node for node in PARTS[self.part] if self.values["simulated"] or node != "simulator"
        ]

    def settings(self, group: type[SettingsT]) -> SettingsT:
        """Return the run's values for one group of settings."""
        return group(**{k: v for k, v in self.values.items() if k in field_types(group)})

    def simulated_urdf(self) -> str:
        """Return the description of the simulator's arm."""
        settings = self.settings(SimulatorSettings)
        if not settings.spatial:
            return scara_urdf(settings.link_lengths)
        from rq_learning.graph.simulated_robot import simulated_robot  # it loads PyBullet

        return simulated_robot(settings).urdf

    def parameter_arguments(self, node: str) -> list[str]:
        """Return the ROS arguments that give a node its parameters."""
        settings = self.settings(NODE_SETTINGS[node])
        arguments = []
        for name, given in self.values.items():
            if hasattr(settings, name) or name == "use_sim_time":
                value = json.dumps(getattr(settings, name, given), ensure_ascii=False)
                arguments += ["-p", f"{name}:={value}"]
        return arguments


def plan_graph(
    sim: bool = True,
    params: Path | None = None,
    namespace: str = "",
    part: str = "all",
    **overrides: Any,
) -> Graph:
    """Check a run before anything starts. `overrides` are parameters; None leaves one alone.

    A simulated run lives in its own namespace below `namespace`, so that it shares no topic with a
    real arm: `sim`, or in lock step `sim_<process id>`, so that several can run at once.
    """
    require_known(part, PARTS, "part")
    namespace = "/" + namespace.strip("/")
    if namespace != "/":
        check_ros_name("namespace", namespace)
    if not sim and overrides.get("robot") is not None:
        raise InputError("robot chooses the simulated arm; for a real one, name its joints")
    values = {} if params is None else read_parameters(params, namespace, sim)
    values |= {name: value for name, value in overrides.items() if value is not None}
    values |= {"simulated": sim, "enable": sim or values.get("enable", False)}
    graph = Graph(namespace, part, values)
    if sim:
        name = f"sim_{os.getpid()}" if values.get("lock_step") else "sim"
        graph = Graph(f"{namespace.rstrip('/')}/{name}", part, values := _simulated_values(graph))
    if values.keys() & {"tool_hue", "tool_aruco_id"}:
        values.setdefault("when_lost", "wait")  # no search shows a fixed camera anything new
        values.setdefault("kinematics", False)  # its J turns with the tool's frame
    if not _check(graph):
        values.setdefault("period", CONTROL_PERIOD)  # the simulator steps with the learner
    return graph


def refuse_stray_arguments(names: Iterable[str], known: Collection[str]) -> None:
    """Refuse launch arguments that were meant for us; launch itself ignores unknown ones."""
    for name in set(names) - set(known):
        if owners(name.lower()) and name.lower() not in known:
            raise InputError(f"{name} is not a launch argument; set it in the file given as params")
        if difflib.get_close_matches(name.lower(), known, cutoff=0.7):
            require_known(name, known, "launch argument")


def node_environment() -> dict[str, str]:
    """Return what a launcher adds to its nodes' environment."""
    # The matrices are tiny, and BLAS's idle threads would spin on the other nodes' cores.
    return {
        LAUNCHER_VARIABLE: str(os.getpid()),
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }


def _simulated_values(asked: Graph) -> dict[str, Any]:
    """Return the parameters with the simulated arm's own in place of those that name hardware."""
    simulator = asked.settings(SimulatorSettings)
    values = {name: value for name, value in asked.values.items() if name not in _HARDWARE}
    arm = _simulated_arm(asked, simulator)
    values[SIMULATED_ARM] = arm.note
    if simulator.spatial:
        from rq_learning.graph.simulated_robot import with_robot_defaults  # it loads PyBullet

        values = with_robot_defaults(simulator, values | {"mount_seed": arm.mount_seed})
        if simulator.takes_interface:
            values["interface"] = simulator.interface
    unused = [
        name
        for name in _HARDWARE
        if _value(asked.values, name) not in (_value({}, name), _value(values, name))
    ]
    if unused:
        logging.warning("The simulator ignores %s; is sim:=false missing?", ", ".join(unused))
    return values


def _simulated_arm(asked: Graph, simulator: SimulatorSettings) -> SimulatedArm:
    """Refuse another arm's policy. The camera stays where the policy knew it, unless set."""
    policy = asked.settings(LearnerSettings).policy if "learner" in asked.nodes else None
    learned = SimulatedArm.of_policy(user_path(policy)) if policy else None
    mount_seed = learned.mount_seed if learned else simulator.seed or 0
    if "mount_seed" in asked.values:
        mount_seed = simulator.mount_seed
    arm = SimulatedArm.of(simulator.robot, simulator.fixed_camera, mount_seed)
    if policy and learned and learned.name != arm.name:
        raise InputError(
            f"{policy} was learned in the simulator with {learned.name}, not {arm.name}; "
            "use the same, or name a new file"
        )
    return arm


def _check(graph: Graph) -> bool:
    """Return whether the controller, if it runs here, takes steps of any length."""
    for group in NODE_SETTINGS.values():
        graph.settings(group)
    if not isinstance(graph.values.get("use_sim_time", False), bool):
        raise InputError("use_sim_time must be true or false")
    guard, learner = graph.settings(GuardSettings), graph.settings(LearnerSettings)
    if guard.enable and not guard.simulated and "guard" not in graph.nodes:
        raise InputError("only the robot's part can be enabled: the guard runs there")
    if guard.lock_step and graph.part != "all":
        raise InputError("a run in lock step cannot be split into parts")
    if "learner" not in graph.nodes:
        return True
    if learner.algorithm in SCARA_SERVOS and not _could_be_the_scara(graph):
        raise InputError(
            f"{learner.algorithm} knows only the SCARA with a camera at its tip; try servo-rls"
        )
    store = learner.policy_store()
    if guard.timeout < 1.5 * learner.step_period(store.any_pace) and not guard.lock_step:
        raise InputError(f"timeout must be 1.5 periods or more, not {guard.timeout:g} s")
    if guard.simulated:
        if not (simulator := graph.settings(SimulatorSettings)).spatial:
            make_motion(simulator, np.random.default_rng())  # reads its file
        limits = guard.limits(guard.joints, described_axes(graph.simulated_urdf()))
        store.start(learner.task(limits.axes, store.any_pace))
    return store.any_pace


def _could_be_the_scara(graph: Graph) -> bool:
    learner, extractor = graph.settings(LearnerSettings), graph.settings(FeatureExtractorSettings)
    other = learner.simulated and graph.settings(SimulatorSettings).spatial
    alike = len(learner.joints) == len(JOINTS) and learner.keep == ("centre",)
    return alike and not other and extractor.tool_mark is None


def _value(values: Mapping[str, Any], name: str) -> Any:
    """Return one parameter as its node would read it."""
    return checked_value(NODE_SETTINGS[owners(name)[0]], name, values.get(name))
