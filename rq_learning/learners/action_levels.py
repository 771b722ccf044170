"""A finite list of actions, for the learners that keep one value for each."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Discrete

from rq_learning.errors import InputError
from rq_learning.learners.spaces import action_range
from rq_learning.regions.grid import counts_per_dimension

MAX_ACTIONS = 4096


class ActionLevels:
    """The actions of a `Discrete` space, or a `Box` divided into evenly spaced levels.

    Args:
        space: The action space.
        levels: How many along each axis of a `Box`, both bounds included.
        learner: Whose name a refusal carries.
        centre: Keep the action at the very centre of a `Box`, which odd levels give.
    """

    def __init__(
        self, space: gym.Space[Any], levels: int | Sequence[int], learner: str, centre: bool = True
    ) -> None:
        self._discrete = isinstance(space, Discrete)
        self.actions: list[Any]
        if isinstance(space, Discrete):
            _require_few(int(space.n), learner, "use a smaller action space")
            self.actions = list(range(int(space.start), int(space.start + space.n)))
            return
        low, high = action_range(space, learner)
        counts = counts_per_dimension(levels, low.size, "levels")
        _require_few(math.prod(counts), learner, "lower `levels`, or use RegionQ or ClusterQ")
        axes = [np.linspace(0, 1, count) for count in counts]
        shares = np.array(list(itertools.product(*axes)))
        if not centre:
            shares = shares[~np.isclose(shares, 0.5).all(axis=1)]
        self.actions = list(low + shares * (high - low))
        self._span = high - low
        self._scaled = np.array(self.actions) / self._span

    def __len__(self) -> int:
        return len(self.actions)

    def __getitem__(self, index: int) -> Any:
        return self.actions[index]

    def index(self, action: Any) -> int:
        """Return the index of the level nearest to an action that was taken."""
        if not self._discrete:
            return int(np.square(self._scaled - action / self._span).sum(axis=1).argmin())
        try:
            return self.actions.index(action)
        except ValueError:
            raise InputError(
                f"an action must be a whole number from {self[0]} to {self[-1]}, not {action!r}"
            ) from None


def _require_few(count: int, learner: str, way_out: str) -> None:
    if count > MAX_ACTIONS:
        raise InputError(f"{learner} takes at most {MAX_ACTIONS} actions, not {count}; {way_out}")
