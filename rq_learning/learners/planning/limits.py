"""The limits of a plan. Each is lower ≤ rows·u ≤ upper in the flat plan u."""

from typing import NamedTuple

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.horizon import Horizon

_APPROACH_TIME = 0.4  # [s] an axis may move at the speed that would reach its limit in this time


class Limit(NamedTuple):
    """Linear inequalities in the plan."""

    rows: Floats
    lower: Floats
    upper: Floats


def speeds_within(room: Floats, speeds: Floats, step: float) -> Floats:
    """Narrow the speeds to room / time, so that an axis slows down toward a position limit.

    `room` is the commanded travel to each end, lower first. No axis is forced to move.
    """
    approach = room / max(_APPROACH_TIME, 2 * step)
    approach[0], approach[1] = np.minimum(approach[0], 0), np.maximum(approach[1], 0)
    return np.minimum(np.maximum(approach, speeds[0]), speeds[1])


def speed(horizon: Horizon, speeds: Floats, ramp: float) -> Limit:
    """lowest ≤ uₖ ≤ highest, eased where a motor cannot brake in time, so that a plan exists."""
    braked = np.cumsum(horizon.lengths)[:, None] / (ramp + 1e-9) * 0.99
    lower = np.minimum(speeds[0], horizon.level + braked)
    upper = np.maximum(speeds[1], horizon.level - braked)
    return Limit(np.eye(lower.size), lower.ravel(), upper.ravel() + 1e-6)


def acceleration(horizon: Horizon, ramp: float) -> Limit:
    """|Δvₖ| ≤ Tₖ / ramp."""
    matrix, offset = horizon.rise
    most = horizon.lengths[:, None] / ramp
    rows = (matrix[:, None, :, None] * np.eye(offset.shape[1])[:, None]).reshape(offset.size, -1)
    return Limit(rows, (-most - offset).ravel(), (most - offset).ravel())
