"""CQ-learning whose clusters learn a local model of what an action does, and plan with it."""

import numpy as np
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats, NamedArrays
from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.controller import Step
from rq_learning.learners.planning.goal_planner import GoalPlanner
from rq_learning.learners.planning.options import PlanningSettings
from rq_learning.learners.planning.value_planner import ValuePlanner
from rq_learning.learners.spaces import action_range

# A fit has (observations + 1)·(actions + 1) terms, and costs their cube.
MAX_TERMS = 200


class PlanningClusterQ(Learner[PlanningSettings]):
    """Convex clusters that grow while they predict the outcome of a step, and contract if not.

    With `goal`, it plans the actions that keep those observations nearest to their values.
    Without, it learns the rewards too, and keeps values at the clusters' vertices.
    """

    algorithm = "cq-plan"
    settings_class = PlanningSettings

    def value(self, observation: ArrayLike) -> float:
        """Return the value of the best action."""
        return self._planner.value(self._scaled(self._flat(observation)))

    def region_points(self) -> list[Floats]:
        """Return each cluster's vertices, in the observation's units."""
        hulls, unit = self._planner.clusters.hulls, self._unit / self._planner.metric
        return [self._origin + unit * hulls.vertices(cluster) for cluster in range(len(hulls))]

    def region_of(self, observation: ArrayLike) -> int | None:
        """Return the nearest cluster, or None while there is none."""
        state = self._planner.metric * self._scaled(self._flat(observation))
        return self._planner.clusters.hulls.nearest(state)[0]

    def _build(self) -> None:
        low, high = self._action_limits = action_range(self.action_space, type(self).__name__)
        terms = (self.low.size + 1) * (low.size + 1)
        if terms > MAX_TERMS:
            raise InputError(
                f"(observations + 1)·(actions + 1) must be at most {MAX_TERMS} for "
                f"PlanningClusterQ, not {terms}; observe or drive fewer"
            )
        self._rest = np.where((low < 0) & (high > 0), 0, (low + high) / 2)
        self._action_unit = (high - low) / 2
        self._origin, self._unit = (self.low + self.high) / 2, (self.high - self.low) / 2
        goal = self._checked_goal()
        self._origin[list(goal)] = list(goal.values())
        bounds = (np.array([self.low, self.high]) - self._origin) / self._unit
        limits = (np.array([low, high]) - self._rest) / self._action_unit
        self._planner = (
            GoalPlanner(self.settings, bounds, limits, np.array(sorted(goal)))
            if goal
            else ValuePlanner(self.settings, bounds, limits)
        )

    def _checked_goal(self) -> dict[int, float]:
        goal = self.settings.goal or {}
        for index, value in goal.items():
            if not 0 <= index < self.low.size:
                raise InputError(
                    f"goal names observation {index}, but they run from 0 to {self.low.size - 1}"
                )
            # The margin lets a goal lie on a bound that float32 has rounded.
            if abs(value - self._origin[index]) > 1.001 * self._unit[index]:
                raise InputError(
                    f"the goal of observation {index} must be between {self.low[index]:g} and "
                    f"{self.high[index]:g}, not {value:g}"
                )
        return goal

    def _choose(
        self, observation: Floats, memory: Floats, rng: np.random.Generator | None
    ) -> Floats:
        action = self._planner.choose(self._scaled(observation), memory, rng)
        return np.clip(self._rest + self._action_unit * action, *self._action_limits)

    def _update(self, step: Step, memory: Floats) -> None:
        scaled = step._replace(
            observation=self._scaled(step.observation),
            action=self._scaled_action(step.action),
            next_observation=self._scaled(step.next_observation),
        )
        self._planner.update(scaled, memory)

    def _blank_memory(self) -> Floats:
        return self._planner.blank_memory()

    def _remember(self, memory: Floats, observation: Floats, action: Floats) -> Floats:
        state = self._scaled(observation)
        return self._planner.remember(memory, state, self._scaled_action(action))

    def _arrays(self) -> NamedArrays:
        return self._planner.arrays()

    def _restore(self, arrays: NamedArrays) -> None:
        self._planner.restore(arrays)

    def _scaled(self, observation: Floats) -> Floats:
        # Sensors overshoot their bounds a little; a wild value must not overflow the fits.
        return np.minimum(np.maximum((observation - self._origin) / self._unit, -4), 4)

    def _scaled_action(self, action: Floats) -> Floats:
        low, high = self._action_limits
        return (np.minimum(np.maximum(action, low), high) - self._rest) / self._action_unit
