"""A simulated run's errors are the true ones, and are measured from the goal."""

import math

import numpy as np
import pytest
from tasks import TASK

from rq_learning.graph.parameters import SimulatorSettings
from rq_learning.runs.truth import true_columns
from rq_learning.sim import kinematics
from rq_learning.sim.spatial import lens
from rq_learning.sim.spatial.poses import pose, rotation_vector
from rq_learning.sim.spatial.settings import FRAME_SHAPE
from rq_learning.tracking.task import Task
from rq_learning.vision.detection import Detection
from rq_learning.vision.features import KEEP

CAMERA = pose((0.1, 0.2, 0.9), (3.0, 0.4, 0.1))


def columns(rig, shown, marker, tool=None):
    """Return the log's columns for a `marker`, after `shown` was taught. All are in the camera."""

    def detected(mark):
        return Detection.from_corners(lens.projected(rig, mark, rig.marker_size))

    goals = rig.measured(detected(shown), FRAME_SHAPE, None if tool is None else detected(tool))
    vectors = {
        "tip_": (CAMERA @ (shown if tool is None else tool))[:3, 3],
        "target_": (CAMERA @ marker)[:3, 3],
        "target_r": rotation_vector(CAMERA @ marker),
        "camera_": CAMERA[:3, 3],
        "camera_r": rotation_vector(CAMERA),
    }
    truth = {name + axis: at[n] for name, at in vectors.items() for n, axis in enumerate("xyz")}
    return true_columns(rig, Task(rig.features, TASK.axes).aimed_at(goals, True), None, truth)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turn", [0, 1.0, -3.0])
def test_a_marker_is_measured_from_the_pose_that_was_shown(turn, mirrored):
    rig = SimulatorSettings(robot="panda", keep=KEEP, mirrored=mirrored)
    shown = pose((0.04, -0.02, 0.4), (0.2, -0.1, 0)) @ pose(turn=(0, 0, turn))
    at_goal = columns(rig, shown, shown)
    assert max(at_goal[name] for name in ("error_mm", "error_px", "rotation_deg")) < 0.01
    off = columns(rig, shown, pose((0.01, 0, 0)) @ shown)
    assert off["error_mm"] == pytest.approx(10, abs=0.01)
    assert off["error_px"] == pytest.approx(560 * 0.01 / 0.4, abs=0.1)
    tilted = columns(rig, shown, shown @ pose(turn=(math.radians(3), 0, 0)))
    assert tilted["tilt_deg"] == pytest.approx(3, abs=0.01)


def test_a_distance_that_is_not_kept_is_no_error():
    found = columns(SimulatorSettings(robot="pan-tilt"), pose((0.03, 0, 0.3)), pose((0.05, 0, 0.5)))
    assert max(found["error_mm"], found["error_px"], found["aim_deg"]) < 0.01


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_fixed_camera_measures_from_the_place_shown_beside_the_tool(mirrored):
    rig, above = SimulatorSettings(fixed_camera=True, mirrored=mirrored), (math.pi, 0, 0)
    tool, shown, marker = (
        np.linalg.inv(CAMERA) @ pose((x, 0.3, 0.1), above) for x in (0.1, 0.14, 0.15)
    )
    assert columns(rig, shown, marker, tool)["error_mm"] == pytest.approx(10, abs=0.01)


def test_the_scara_is_measured_from_its_goal():
    rig, joints = SimulatorSettings(camera_yaw=1, mirrored=True), np.array([0.5, 1.2])
    tip = kinematics.tip_position(rig, joints)
    target = tip + np.array([0.04, 0])
    truth = dict(zip(("tip_x", "tip_y", "target_x", "target_y"), (*tip, *target), strict=True))
    taught = TASK.aimed_at(kinematics.target_offset(rig, joints, target), True)
    assert true_columns(rig, TASK, joints, truth)["error_mm"] == pytest.approx(40)
    assert true_columns(rig, taught, joints, truth)["error_mm"] == pytest.approx(0, abs=1e-9)
