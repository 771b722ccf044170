"""The latest steps, kept so that each can be learned from more than once."""

import math
from typing import NamedTuple

import numpy as np

from rq_learning.arrays import Floats, NamedArrays

CAPACITY = 10_000


class Batch(NamedTuple):
    """Steps, one a row. `goes_on` is 0 after a terminal step, else 1."""

    states: Floats
    next_states: Floats
    actions: Floats
    rewards: Floats
    goes_on: Floats


class Replay:
    """A ring of the last `CAPACITY` steps, and the size of their rewards."""

    def __init__(self, dimensions: int, action_dimensions: int) -> None:
        self._dimensions = dimensions
        self._steps = np.zeros((CAPACITY, 2 * dimensions + action_dimensions + 2))
        self._root_mean_square = 0.0
        self.count = 0

    def __len__(self) -> int:
        return min(self.count, CAPACITY)

    @property
    def reward_scale(self) -> float:
        """The recent rewards' root mean square; never zero, so that it can divide."""
        return max(self._root_mean_square, 1e-100)

    def add(
        self, state: Floats, next_state: Floats, action: Floats, reward: float, terminated: bool
    ) -> None:
        """Store a step, in place of the oldest once the ring is full."""
        parts = state, next_state, action, (reward, not terminated)
        self._steps[self.count % CAPACITY] = np.concatenate(parts)
        self.count += 1
        kept = self._root_mean_square * math.sqrt(1 - 1 / len(self))
        self._root_mean_square = math.hypot(kept, reward / math.sqrt(len(self)))

    def batch(self, newest: int, older: int, rng: np.random.Generator) -> Batch:
        """Return the `newest` steps, followed by `older` ones drawn at random."""
        fresh = np.arange(self.count - newest, self.count) % CAPACITY
        steps = self._steps[np.append(fresh, rng.integers(len(self), size=older))]
        n = self._dimensions
        return Batch(steps[:, :n], steps[:, n : 2 * n], steps[:, 2 * n : -2], *steps[:, -2:].T)

    def arrays(self) -> NamedArrays:
        """Return the steps for a policy file."""
        totals = np.array([self.count, self._root_mean_square])
        return {"replay_steps": self._steps[: len(self)], "replay_totals": totals}

    def restore(self, arrays: NamedArrays) -> None:
        """Invert `arrays`."""
        count, self._root_mean_square = checked(arrays, "replay_totals", (2,)).tolist()
        self.count = int(count)
        shape = (len(self), self._steps.shape[1])
        self._steps[: len(self)] = checked(arrays, "replay_steps", shape)


def checked(arrays: NamedArrays, name: str, shape: tuple[int, ...]) -> Floats:
    """Return an array of a policy file, unless it has another shape or is not finite."""
    if arrays[name].shape != shape or not np.isfinite(arrays[name]).all():
        raise ValueError(f"{name} must be finite and of shape {shape}, not {arrays[name].shape}")
    return arrays[name]
