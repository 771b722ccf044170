"""The stages of a plan, and the motors' response to it as linear maps."""

import functools
from typing import NamedTuple

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.motors import Motors

_TYPICAL_CHANGE = 0.3  # of a command in a step: a ramping motor is linearised for it


class Affine(NamedTuple):
    """A quantity at each stage: matrix·plan + offset, for a plan by (stage, axis)."""

    matrix: Floats
    offset: Floats


class Horizon(NamedTuple):
    """All is in commanded units, before the motors' gains."""

    lengths: Floats  # [s] for which each command is held
    travel: Affine  # from the plan's start to each stage's end
    velocity: Affine  # each stage's mean
    rise: Affine  # the level's change in each stage
    level: Floats  # at the start


def horizon(motors: Motors, level: Floats, step: float, stages: int) -> Horizon:
    """Return stages that begin at one step [s], and grow until they span the time to brake."""
    ramp = 0.0 if motors.stepped else motors.ramp
    last = max((motors.ramp + motors.lag) / 1.5, step)
    lengths, maps = _maps(round(step, 3), round(last, 3), stages, motors.lag, ramp)
    travel, velocity, rise = (Affine(each[:, 1:], each[:, :1] * level) for each in maps)
    return Horizon(lengths, travel, velocity, rise, level)


@functools.lru_cache(maxsize=256)
def _maps(
    first: float, last: float, stages: int, lag: float, ramp: float
) -> tuple[Floats, tuple[Floats, ...]]:
    """Return the lengths, and maps whose columns are the first level and then each command."""
    lengths = np.geomspace(max(first, 0.001), max(last, 0.001), stages)
    # The share of a change of command that a stage makes by its end, and on average.
    reached = -np.expm1(-lengths / (lag + 1e-9))
    behind = reached * (lag + np.minimum(_TYPICAL_CHANGE * ramp, lengths) / 2)
    averaged = np.maximum(1 - behind / lengths, reached / 2)
    commands, levels = np.eye(stages + 1)[1:], np.eye(stages + 1)
    for stage in range(stages):
        levels[stage + 1] = levels[stage] + reached[stage] * (commands[stage] - levels[stage])
    means = levels[:-1] + averaged[:, None] * (commands - levels[:-1])
    return lengths, (np.cumsum(lengths[:, None] * means, axis=0), means, levels[1:] - levels[:-1])
