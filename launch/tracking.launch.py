"""The arm learns to track: `ros2 launch rq_learning tracking.launch.py`."""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from rq_learning.graph import topics
from rq_learning.graph.parameters import CONTROLLERS, LearnerSettings, SimulatorSettings
from rq_learning.graph.plan import Graph, node_environment, plan_graph, refuse_stray_arguments
from rq_learning.share import share_path
from rq_learning.signals import CLEAN_EXITS
from rq_learning.sim.spatial.settings import ROBOTS

ARGUMENTS = {
    "sim": ("true", "The simulator, or with false a real arm and camera"),
    "robot": ("", f"The simulated arm: one of {', '.join(ROBOTS)}, or a URDF's path"),
    "enable": ("false", "Let a real arm move at once, without the enable service"),
    "rviz": ("true", "Open rviz2"),
    "algorithm": ("", f"One of {', '.join(CONTROLLERS)}"),
    "policy": ("", "The policy file to resume from and save to"),
    "params": ("", "A parameter file such as config/tracking.yaml"),
    "seed": ("", "Fixes the ball's path and the exploration"),
    "fast": ("false", "Simulate in lock step, as fast as the machine allows"),
    "namespace": ("", "Keeps several arms apart"),
    "part": ("all", "The nodes to run here: all, robot or learner"),
}


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_start)])


def _start(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    typed = {argument.partition(":=")[0] for argument in context.argv}
    refuse_stray_arguments(typed & set(given), ARGUMENTS)

    def flag(name: str) -> bool:
        return IfCondition(LaunchConfiguration(name)).evaluate(context)

    graph = plan_graph(
        sim=flag("sim"),
        enable=flag("enable"),
        lock_step=flag("fast"),
        params=Path(given["params"]) if given["params"] else None,
        namespace=given["namespace"],
        part=given["part"],
        **{name: given[name] or None for name in ("robot", "algorithm", "policy", "seed")},
    )
    nodes = [
        Node(
            package="rq_learning",
            executable=node,
            namespace=graph.namespace,
            ros_arguments=graph.parameter_arguments(node),
            additional_env=node_environment(),
            output="screen",
            on_exit=_end_all,
        )
        for node in graph.nodes
    ]
    reporter = Node(
        package="rq_learning",
        executable="reporter",
        namespace=graph.namespace,
        additional_env=node_environment(),
        output="screen",
    )
    return [*nodes, reporter, *_viewers(graph, flag("rviz"))]


def _end_all(event: Any, context: LaunchContext) -> Any:
    """One node's end is the run's end; an exception is how a launch exits with a failure."""
    if context.is_shutdown:
        return None
    if event.returncode not in CLEAN_EXITS:
        raise RuntimeError(f"{event.process_name} failed")
    return Shutdown(reason=f"{event.process_name} ended")


def _viewers(graph: Graph, rviz: bool) -> list[Any]:
    wanted: dict[str, dict[str, Any]] = {}
    urdf = graph.simulated_urdf() if graph.values["simulated"] else None
    if "simulator" in graph.nodes:
        description = {"robot_description": ParameterValue(urdf, value_type=str)}
        wanted["robot_state_publisher"] = {"parameters": [description]}
    if rviz:
        wanted["rviz2"] = {"arguments": ["-d", str(share_path("config/tracking.rviz"))]}
    if rviz and urdf and (simulator := graph.settings(SimulatorSettings)).spatial:
        from rq_learning.graph.rviz_view import view_of  # it loads PyBullet

        wanted["rviz2"] = {"arguments": ["-d", view_of(simulator)]}
    if rviz:  # without a graphics card it takes a whole core, which the control loop needs more
        wanted["rviz2"] |= {"prefix": "nice", "exec_name": "rviz2"}
    # A simulated arm's transforms must not mix with a real one's.
    remappings = [("/tf", "tf"), ("/tf_static", "tf_static")] if graph.values["simulated"] else []
    installed, helpers = get_packages_with_prefixes(), []
    if rviz and "rviz2" in installed and not graph.values["simulated"]:
        topic = graph.settings(LearnerSettings).description_topic
        wanted["rviz2"]["arguments"] += ["-f", topics.view_frame(graph.namespace)]
        remappings = [(topics.DESCRIPTION, topic)]
        helpers = [
            Node(
                package="rq_learning",
                executable="view_frame",
                namespace=graph.namespace,
                remappings=remappings,
            )
        ]
    return helpers + [
        Node(
            package=name, executable=name, namespace=graph.namespace, remappings=remappings, **more
        )
        if name in installed
        else LogInfo(msg=f"{name} is not installed; going on without it")
        for name, more in wanted.items()
    ]
