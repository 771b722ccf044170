"""CQ-learning whose clusters learn a local model of what an action does, and plan with it."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats, NamedArrays
from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.controller import Step
from rq_learning.learners.planning import format_1
from rq_learning.learners.planning.goal_planner import GoalPlanner
from rq_learning.learners.planning.layout import checked_layout
from rq_learning.learners.planning.options import PlanningSettings
from rq_learning.learners.planning.scales import Scales
from rq_learning.learners.planning.value_planner import ValuePlanner
from rq_learning.learners.spaces import Spaces, action_range, observation_range

# A fit has (observations + 1)·(actions + 1) terms, and costs their cube.
MAX_TERMS = 200


class PlanningClusterQ(Learner[PlanningSettings]):
    """Convex clusters that grow while they predict the outcome of a step, and contract if not.

    With `goal`, it plans the actions that keep those observations nearest to their values, and
    spare axes learn which poses lose the target. Without, it learns the rewards too, and keeps
    values at the clusters' vertices.
    """

    algorithm = "cq-plan"
    settings_class = PlanningSettings

    @property
    def any_pace(self) -> bool:
        """With a goal, it learns in seconds and in the observations' own units."""
        return bool(self.settings.goal)

    @property
    def bridges_gaps(self) -> bool:
        """With a goal, it predicts features that are not seen."""
        return bool(self.settings.goal)

    @property
    def latency(self) -> float | None:
        """The time [s] from a command until it shows in the features; None until it is known."""
        planner = self._goal_planner()
        found = planner.model.latency.found
        return planner.model.latency.seconds + planner.motors.delay if found else None

    @property
    def camera_latency(self) -> float | None:
        """The part of `latency` by which the features trail the `positions`; without, all of it."""
        latency = self._goal_planner().model.latency
        return latency.seconds if latency.found else None

    @property
    def trouble(self) -> str | None:
        """Why it cannot reach the goal and should be stopped, or None."""
        return self._planner.trouble() if isinstance(self._planner, GoalPlanner) else None

    def predicted_features(self, state: Floats | None = None, ahead: float = 0.0) -> Floats:
        """Return the goal features, by rising index, as a camera without latency would see them.

        They are for the last observation of `observe`, or of the `predict` that gave `state`, and
        NaN if the target is lost. `ahead` [s] lets the target move on while the axes stand.
        """
        planner = self._goal_planner()
        features = planner.layout.features
        scaled = planner.present(self._memory if state is None else np.ravel(state), ahead)
        return self._scales.origin[features] + self._scales.unit[features] * scaled

    def set_goal(self, goal: Mapping[int, float]) -> None:
        """Aim the same observations at other values, from the next action on."""
        features = self._goal_planner().layout.features.tolist()
        settings = dataclasses.replace(self.settings, goal=dict(goal))
        if sorted(settings.goal or {}) != features:
            raise InputError(f"the goal must name observations {features}, not {sorted(goal)}")
        self._lay_out(settings)

    def set_period(self, period: float) -> None:
        """Change the length [s] of the steps for which none is given."""
        self._lay_out(dataclasses.replace(self.settings, period=period))

    def set_env(self, env: gym.Env[Any, Any] | Spaces, rescaled: bool = False) -> None:
        """Go on learning in another env. With a goal, its bounds may differ.

        New bounds of a goal feature are a wider or narrower range in the same unit. If `rescaled`,
        they are the old range in another unit, and the goal goes with them.
        """
        spaces = Spaces(env.observation_space, env.action_space)
        own = Spaces(self.observation_space, self.action_space)
        alike = all(a.shape == b.shape for a, b in zip(spaces, own, strict=True))
        if isinstance(self._planner, GoalPlanner) and alike and spaces != own:
            self._adopt(spaces, rescaled)
        super().set_env(env)

    def value(self, observation: ArrayLike) -> float:
        """Return the value of the best action."""
        return self._planner.value(self._scaled(self._flat(observation)))

    def region_points(self) -> list[Floats]:
        """Return each cluster's vertices, in the observation's units."""
        hulls, metric = self._planner.clusters.hulls, self._planner.metric
        return [self._scales.observation(hulls.vertices(i) / metric) for i in range(len(hulls))]

    def region_of(self, observation: ArrayLike) -> int | None:
        """Return the nearest cluster, or None while there is none. Unseen features count as met."""
        state = self._scaled(self._flat(observation))
        if isinstance(self._planner, GoalPlanner):
            features, goal = self._planner.layout.features, self._planner.layout.goal
            state[features] = np.where(np.isnan(state[features]), goal, state[features])
        return self._planner.clusters.hulls.nearest(self._planner.metric * state)[0]

    def _build(self) -> None:
        self._action_limits = np.array(action_range(self.action_space, type(self).__name__))
        terms = (self.low.size + 1) * (self._action_limits.shape[1] + 1)
        if terms > MAX_TERMS:
            raise InputError(
                f"(observations + 1)·(actions + 1) must be at most {MAX_TERMS} for "
                f"PlanningClusterQ, not {terms}; observe or drive fewer"
            )
        bounds = np.array([self.low, self.high])
        self._scales = scales = Scales(bounds, self._action_limits, self.settings.positions or ())
        self._planner: GoalPlanner | ValuePlanner
        if self.settings.goal:
            layout = checked_layout(self.settings, scales, bounds, self._action_limits)
            self._planner = GoalPlanner(self.settings, layout)
        else:
            limits = scales.command(self._action_limits)
            self._planner = ValuePlanner(self.settings, scales.state(bounds), limits)

    def _goal_planner(self) -> GoalPlanner:
        if not isinstance(self._planner, GoalPlanner):
            raise InputError("this needs a PlanningClusterQ that was given a goal")
        return self._planner

    def _lay_out(self, settings: PlanningSettings) -> None:
        """Tell the goal planner of new settings, bounds or scales."""
        layout, bounds = self._goal_planner().layout, np.array([self.low, self.high])
        new = checked_layout(settings, self._scales, bounds, self._action_limits)
        vars(layout).update(vars(new))
        self.settings = settings

    def _adopt(self, spaces: Spaces, rescaled: bool) -> None:
        limits = np.array(action_range(spaces.action_space, type(self).__name__))
        bounds = np.array([self.low, self.high])
        if spaces.observation_space != self.observation_space:
            bounds = observation_range(spaces.observation_space, None)
        scales, goal = Scales(bounds, limits, ()), dict(self.settings.goal or {})
        features, own = sorted(goal), self._scales
        origin, unit = own.origin.copy(), own.unit.copy()
        if rescaled:
            stretch = (bounds[1] - bounds[0]) / (self.high - self.low)
            middle = (self.low + self.high) / 2
            origin[features] = (scales.origin + stretch * (origin - middle))[features]
            unit[features] *= stretch[features]
            goal = {i: scales.origin[i] + stretch[i] * (goal[i] - middle[i]) for i in goal}
        settings = dataclasses.replace(self.settings, goal=goal)
        checked_layout(settings, scales, bounds, limits)  # refuse before anything has changed
        own.origin, own.unit = origin, unit
        self.observation_space, self.action_space = spaces
        (self.low, self.high), self._action_limits = bounds, limits
        self._lay_out(settings)

    def _flat(self, observation: ArrayLike) -> Floats:
        vector = np.array(observation, dtype=np.float64).ravel()
        if not (self.settings.goal and vector.size == self.low.size):
            return super()._flat(vector)
        unseen = [index for index in self.settings.goal if np.isnan(vector[index])]
        vector[unseen] = 0
        vector = super()._flat(vector)
        vector[unseen] = np.nan
        return vector

    def _blank_memory(self) -> Floats:
        if isinstance(self._planner, GoalPlanner):
            return self._planner.blank_memory()
        return super()._blank_memory()

    def _perceive(self, memory: Floats, observation: Floats, duration: float | None) -> Floats:
        if isinstance(self._planner, GoalPlanner):
            return self._planner.perceive(memory, self._scaled(observation), duration)
        return memory

    def _choose(
        self, observation: Floats, memory: Floats, rng: np.random.Generator | None
    ) -> Floats:
        if isinstance(self._planner, GoalPlanner):
            command = self._planner.choose(memory, exploring=rng is not None)
        else:
            command = self._planner.choose(self._scaled(observation), rng)
        return np.clip(self._scales.action(command), *self._action_limits)

    def _remember(self, memory: Floats, observation: Floats, action: Floats) -> Floats:
        if isinstance(self._planner, GoalPlanner):
            return self._planner.remember(memory, self._scaled_action(action))
        return memory

    def _learn_step(self, step: Step, memory: Floats) -> Floats:
        if isinstance(self._planner, GoalPlanner):
            return self._planner.update(self._scaled_step(step), memory)
        return super()._learn_step(step, memory)

    def _update(self, step: Step, memory: Floats) -> None:
        assert isinstance(self._planner, ValuePlanner)
        self._planner.update(self._scaled_step(step))

    def _arrays(self) -> NamedArrays:
        scales = self._scales.arrays() if self.settings.goal else {}
        return {**self._planner.arrays(), **scales}

    def _restore(self, arrays: NamedArrays) -> None:
        planner = self._planner
        if isinstance(planner, ValuePlanner):
            planner.restore(arrays)
        elif "fit.states" in arrays:
            layout = planner.layout
            for step in format_1.stored_steps(arrays, layout.features.tolist(), layout.goal):
                self._memory = planner.update(step, self._memory)
                if step.truncated:
                    self.start_episode()
        else:
            self._scales.restore(arrays)
            self._lay_out(self.settings)
            planner.restore(arrays)
        self.start_episode()

    def _scaled(self, observation: Floats) -> Floats:
        # Sensors overshoot their bounds a little; a wild value must not overflow the fits.
        state = self._scales.state(observation)
        if isinstance(self._planner, GoalPlanner):
            low, high = self._planner.layout.bounds
            return np.minimum(np.maximum(state, low - 3), high + 3)
        return np.minimum(np.maximum(state, -4), 4)

    def _scaled_action(self, action: Floats) -> Floats:
        low, high = self._action_limits
        return self._scales.command(np.minimum(np.maximum(action, low), high))

    def _scaled_step(self, step: Step) -> Step:
        return step._replace(
            observation=self._scaled(step.observation),
            action=self._scaled_action(step.action),
            next_observation=self._scaled(step.next_observation),
        )
