"""The tracking task as a learner meets it, alike in the env, the ROS graph and a bag."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats
from rq_learning.scara import description, kinematics

TRACKING = "rq_learning/ScaraTracking-v0"
FEATURES = ("dPx", "dPy", "theta1", "theta2")
# The paper's target feature vector: ΔPx = ΔPy = 0.
GOAL = {0: 0.0, 1: 0.0}


def tracking_spaces(
    half_view: float, lower: ArrayLike, upper: ArrayLike, max_velocity: ArrayLike
) -> tuple[Any, Any]:
    """Return the Box spaces of the features and of the two joint velocities."""
    # A learner needs bounds, so an endless joint counts as one turn each way.
    lower, upper = np.nan_to_num([lower, upper], neginf=-math.tau, posinf=math.tau)
    low = np.append([-half_view] * 2, lower).astype(np.float32)
    high = np.append([half_view] * 2, upper).astype(np.float32)
    top = np.full(2, max_velocity, dtype=np.float32)
    return Box(low, high), Box(-top, top)


def progress_reward(distance_before: float, distance_after: float, largest_move: float) -> float:
    """Eq. 19, negated so that approach is rewarded: (‖ΔP‖ before − ‖ΔP‖ after) / K."""
    return (distance_before - distance_after) / largest_move


def feature_reward(before: Floats, after: Floats, step_angle: float) -> float:
    """Eq. 19 from features alone. K only sets the scale, so the default SCARA's serves any arm."""
    largest_move = kinematics.largest_move(description.link_lengths(), step_angle)
    return progress_reward(math.hypot(*before[:2]), math.hypot(*after[:2]), largest_move)
