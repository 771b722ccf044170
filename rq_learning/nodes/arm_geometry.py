"""Finding out what can be known of a running arm's geometry, for drawing."""

import array
import contextlib
from typing import Any

import rclpy
from rcl_interfaces.msg import Parameter as ParameterMessage
from rcl_interfaces.msg import ParameterValue
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter

from rq_learning.errors import InputError
from rq_learning.graph import topics
from rq_learning.graph.parameters import LearnerSettings, SimulatorSettings
from rq_learning.graph.simulated_robot import simulated_robot
from rq_learning.runs.view.geometry import DescribedArm, Geometry
from rq_learning.runs.view.simulated import SpatialArm, TableArm
from rq_learning.settings import field_types

_TRIES, _PATIENCE = 5, 2.0  # [s] each; DDS drops a reply that overtakes discovery


def simulator_settings(node: Node) -> SimulatorSettings | None:
    """Ask the simulator in the node's namespace for its parameters; None if it is silent."""
    client: Any = node.create_client(GetParameters, "simulator/get_parameters")
    names = list(field_types(SimulatorSettings))
    for _ in range(_TRIES):
        if not client.wait_for_service(_PATIENCE):
            continue
        answer = client.call_async(GetParameters.Request(names=names))
        rclpy.spin_until_future_complete(node, answer, timeout_sec=_PATIENCE)
        if (response := answer.result()) is not None:
            values = zip(names, map(_plain, response.values), strict=True)
            return SimulatorSettings.from_mapping({k: v for k, v in values if v is not None})
    return None


def _plain(message: ParameterValue) -> Any:
    value = Parameter.from_parameter_msg(ParameterMessage(name="value", value=message)).value
    return value.tolist() if isinstance(value, array.array) else value


def geometry_of(
    settings: LearnerSettings, namespace: str, urdf: str | None, rig: SimulatorSettings | None
) -> tuple[Geometry, Geometry]:
    """Return the geometry of the arm, and the one in which its image is laid."""
    if rig is not None:
        simulated = SpatialArm(rig, simulated_robot(rig)) if rig.spatial else TableArm(rig)
        return simulated, simulated
    camera, depth = settings.marker_frame, settings.marker_depth
    image = Geometry(camera or topics.view_frame(namespace), depth)
    if urdf is not None:
        with contextlib.suppress(InputError, ValueError):  # the guard reports it
            arm = DescribedArm(urdf, settings.joints, camera or topics.OPTICAL_FRAME, depth)
            return arm, image if camera and not arm.knows_camera else arm
    return image, image
