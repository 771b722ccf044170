"""The parameters that follow from the choice of a simulated arm in space."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rq_learning.graph.parameters import SimulatorSettings
from rq_learning.robot.scara import JOINTS
from rq_learning.sim.spatial.goal import usual_corners, usual_keep
from rq_learning.sim.spatial.robots import Robot
from rq_learning.sim.spatial.scene import OVERHEAD, scene_class
from rq_learning.sim.spatial.settings import FRAME_SHAPE, ROBOTS
from rq_learning.vision.detection import Detection
from rq_learning.vision.features import View

_LATE_FRAMES = 2
_TOOL_HUE = 120.0  # [°] of the dot on the simulated tool


def simulated_robot(settings: SimulatorSettings) -> Robot:
    """Return the arm. Of one that is known by name, `joints` can only choose among its own."""
    joints = () if settings.joints == JOINTS else settings.joints
    if joints and settings.robot in ROBOTS and not set(joints) <= set(Robot(settings).joints):
        joints = ()
    return Robot(settings, joints)


def with_robot_defaults(settings: SimulatorSettings, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `given` parameters, completed for the robot of `settings`."""
    robot, fixed = simulated_robot(settings), settings.fixed_camera
    rng = np.random.default_rng(0)
    scene_class(settings)(settings, robot, 1.0, rng, rng)  # refuses a motion that it cannot make
    distance = OVERHEAD[1] * sum(settings.link_lengths) if fixed else settings.marker_distance
    half_view = round(distance * FRAME_SHAPE[1] / 2 / settings.focal_length, 3)
    values = {
        "keep": usual_keep(len(robot.joints)),
        "half_view": min(max(half_view, 0.01), 2),
        "camera_latency": _LATE_FRAMES / settings.frame_rate,
        **given,
        "joints": robot.joints,
    }
    if fixed:
        return values | {"tool_hue": _TOOL_HUE}
    # As a user would teach it: by the view of the marker where it belongs.
    view = View(values["half_view"], values["keep"])
    goal = view.measured(Detection.from_corners(usual_corners(settings)), FRAME_SHAPE)
    return {"goal": goal.round(9).tolist(), **values, "target": "aruco"}
