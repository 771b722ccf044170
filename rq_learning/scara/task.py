"""The tracking task as a learner meets it, alike in the env and in the ROS graph."""

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

# The paper's target feature vector: ΔPx = ΔPy = 0.
GOAL = {0: 0.0, 1: 0.0}


def tracking_spaces(
    half_view: float, lower: ArrayLike, upper: ArrayLike, max_velocity: float
) -> tuple[Box, Box]:
    """Return the spaces of (ΔPx, ΔPy, θ1, θ2) and of the two joint velocities."""
    low = np.append([-half_view] * 2, lower).astype(np.float32)
    high = np.append([half_view] * 2, upper).astype(np.float32)
    top = np.full(2, max_velocity, dtype=np.float32)
    return Box(low, high), Box(-top, top)


def progress_reward(distance_before: float, distance_after: float, largest_move: float) -> float:
    """Eq. 19, negated so that approach is rewarded: (‖ΔP‖ before − ‖ΔP‖ after) / K."""
    return (distance_before - distance_after) / largest_move
