"""One-step Q-learning over a finite list of actions: Eq. 1 and 2 of the first paper."""

from dataclasses import dataclass

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.settings import Settings, setting


@dataclass(frozen=True)
class QSettings(Settings):
    """Options of every learner that keeps a row of action values for each region."""

    step_size: float = setting(0.1, "Share of the way to its target that a value moves", 0, 1)
    gamma: float = setting(0.9, "Discount for each step", 0, 1)
    epsilon: float = setting(0.1, "Share of random actions while learning", 0, 1)
    levels: int | tuple[int, ...] = setting(3, "Levels along each axis of a Box action", 2, 4096)
    centre_action: bool = setting(True, "Keep the action at the very centre of a Box")
    wrap: tuple[int, ...] = setting((), "Observation dimensions whose two ends meet", 0)


def epsilon_greedy(values: Floats, epsilon: float, rng: np.random.Generator | None) -> int:
    """Eq. 1: the index of the best value. With `rng`, ties and a share `epsilon` are random."""
    row: list[float] = values.tolist()
    best = max(row)
    if rng is not None:
        if rng.random() < epsilon:
            return int(rng.random() * len(row))
        if row.count(best) > 1:
            ties = [index for index, value in enumerate(row) if value == best]
            return ties[int(rng.random() * len(ties))]
    return row.index(best)


def q_update(
    values: Floats, action: int, reward: float, next_values: Floats | None, settings: QSettings
) -> float:
    """Eq. 2, in place: Q(s, a) += step_size · (r + γ max Q(s′, ·) − Q(s, a)). Returns the bracket.

    The paper's α is 1 − step_size. `next_values` is None after a terminal step.
    """
    future = 0.0 if next_values is None else max(next_values.tolist())
    value = values.item(action)
    error = reward + settings.gamma * future - value
    values[action] = value + settings.step_size * error
    return error
