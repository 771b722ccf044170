"""A plane through a policy's observations, and what the policy gives on it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.tracking.policy_task import task_of

RESOLUTION = 75  # samples along each axis


class PolicySlice:
    """Two dimensions of the observation (or the only one), with the others held.

    Args:
        model: The policy.
        axes: The dimensions across and up; the first two unless given.
        fixed: Values of other dimensions. The rest take the median of the regions' points,
            which is where the policy has been.
    """

    def __init__(
        self, model: Learner[Any], axes: Sequence[int] | None, fixed: Mapping[int, float]
    ) -> None:
        self.model = model
        self.axes = list(axes or range(min(2, model.low.size)))
        self._check(fixed)
        self.regions = model.region_points()
        points = np.concatenate(self.regions) if self.regions else [model.low, model.high]
        self.anchor = np.median(points, axis=0).clip(model.low, model.high)
        self.anchor[list(fixed)] = list(fixed.values())
        self._limits = limits = [(model.low[axis], model.high[axis]) for axis in self.axes]
        self.extent: Any = (*limits[0], *(limits[1] if len(limits) == 2 else (0, 1)))

    def ticks(self, count: int) -> list[Floats]:
        """Return the centres of `count` cells along each axis."""
        centres = (np.arange(count) + 0.5) / count
        return [low + centres * (high - low) for low, high in self._limits]

    def sampled(self, function: Callable[[Floats], Any], most: int = RESOLUTION) -> Floats:
        """Return `function` of each observation as (up, across, components); None becomes NaN."""
        count = min(most, RESOLUTION)
        grids = np.meshgrid(*self.ticks(count))
        observations = np.tile(self.anchor, (grids[0].size, 1))
        observations[:, self.axes] = np.column_stack([grid.ravel() for grid in grids])
        results = np.array([function(each) for each in observations], dtype=np.float64)
        return results.reshape(len(results) // count, count, -1)

    def action(self, observation: Floats) -> Any:
        """Return the greedy action at the start of an episode."""
        return self.model.predict(observation.reshape(self.model.observation_space.shape or ()))[0]

    def label(self, dimension: int) -> str:
        """Return the name of a dimension."""
        task = task_of(self.model)
        label = f"observation[{dimension}]" if task is None else task.labels[dimension]
        return label.replace("$", r"\$")  # $ would start a formula

    def title(self) -> str:
        """Name the policy and the values held."""
        held = [
            f"{self.label(dimension)} = {value:.3g}"
            for dimension, value in enumerate(self.anchor)
            if dimension not in self.axes
        ]
        title = f"{type(self.model).__name__} after {self.model.num_timesteps:,} steps"
        return f"{title}, at {', '.join(held)}" if held else title

    def _check(self, fixed: Mapping[int, float]) -> None:
        low, high = self.model.low, self.model.high
        for dimension in (*self.axes, *fixed):
            if not 0 <= dimension < low.size:
                raise InputError(f"the policy has dimensions 0 to {low.size - 1}, not {dimension}")
        if len({*self.axes, *fixed}) < len(self.axes) + len(fixed):
            raise InputError(f"the axes {self.axes} must differ, and neither can be held fixed")
        for dimension, value in fixed.items():
            if not low[dimension] <= value <= high[dimension]:
                raise InputError(
                    f"dimension {dimension} runs from {low[dimension]:g} to {high[dimension]:g}, "
                    f"so it cannot be held at {value:g}"
                )
