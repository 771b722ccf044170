"""The true errors of a simulated step, measured from the task's goal."""

import functools
import math
from collections.abc import Mapping

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.sim import kinematics
from rq_learning.sim.spatial import lens
from rq_learning.sim.spatial.goal import angle_errors, pixel_error
from rq_learning.sim.spatial.poses import pose, relative
from rq_learning.sim.spatial.settings import FRAME_SHAPE, SpatialRig
from rq_learning.tracking.task import Task
from rq_learning.vision.detection import Detection

_PULL = 1e-4  # toward the usual pose, which settles what the features leave open


def true_columns(
    rig: SpatialRig, task: Task, joints: Floats, truth: Mapping[str, float]
) -> dict[str, float]:
    """Return the log's columns. Its `tip` is where the target would be if it were at its goal."""

    def vector(name: str, axes: str = "xyz") -> Floats:
        return np.array([truth[f"{name}{axis}"] for axis in axes])

    axes = "xyz" if rig.spatial else "xy"
    tip, target, errors = vector("tip_", axes), vector("target_", axes), {}
    if rig.spatial:
        camera = pose(vector("camera_"), vector("camera_r"))
        seen = relative(pose(target, vector("target_r")), camera)
        if rig.fixed_camera:
            goal = seen.copy()
            goal[:3, 3] = _beside_tool(rig, task, camera, tip)
        else:
            goal = _goal_pose(rig, task)
        errors = _errors(rig, seen, goal)
        # A distance that is not kept is no error.
        free = not (rig.fixed_camera or "size" in rig.keep)
        stretch = math.hypot(*seen[:3, 3]) / math.hypot(*goal[:3, 3]) if free else 1.0
        tip = camera[:3] @ np.append(stretch * goal[:3, 3], 1)
    else:
        tip = tip + kinematics.camera_from_base(rig, joints).T @ _centre_goal(task)
    points = {"tip": tip, "target": target}
    return {
        "error_mm": 1000 * math.hypot(*target - tip),
        **{f"{name}_{axis}": at[n] for name, at in points.items() for n, axis in enumerate(axes)},
        **errors,
    }


def _errors(rig: SpatialRig, seen: Floats, goal: Floats) -> dict[str, float]:
    corners, goals = (lens.projected(rig, each, rig.marker_size) for each in (seen, goal))
    angles = {} if rig.fixed_camera else angle_errors(seen, goal)
    return {
        "error_px": pixel_error(rig, corners, goals),
        **{f"{name}_deg": math.degrees(angle) for name, angle in angles.items()},
    }


def _centre_goal(task: Task) -> Floats:
    goals = {each.name: each.goal for each in task.features}
    return np.array([goals.get("dPx", 0.0), goals.get("dPy", 0.0)])


def _beside_tool(rig: SpatialRig, task: Task, camera: Floats, tool: Floats) -> Floats:
    """Return the point, in the camera, at the tool's height and the goal's offset in the image."""
    at = camera[:3, :3].T @ (tool - camera[:3, 3])
    shift = _centre_goal(task) * FRAME_SHAPE[1] / (2 * rig.half_view * rig.focal_length)
    ray = at / at[2] + np.append(shift * (-1 if rig.mirrored else 1, 1), 0)
    return ray * (camera[2, :3] @ at) / (camera[2, :3] @ ray)


@functools.lru_cache(maxsize=1)
def _goal_pose(rig: SpatialRig, task: Task) -> Floats:
    """Return the marker's pose in the camera at which the features are at their goals."""
    from scipy.optimize import least_squares  # slow to load

    def posed(x: Floats) -> Floats:
        place = rig.marker_distance * math.exp(x[2]) * np.append(x[:2], 1)
        return pose(place, (x[3], x[4], 0)) @ pose(turn=(0, 0, x[5]))

    def misses(x: Floats) -> Floats:
        found = Detection.from_corners(lens.projected(rig, posed(x), rig.marker_size))
        errors = task.error(rig.measured(found, FRAME_SHAPE))
        return np.append(np.nan_to_num(errors, nan=9), _PULL * x)

    return posed(least_squares(misses, np.zeros(6), x_scale=0.1).x)
