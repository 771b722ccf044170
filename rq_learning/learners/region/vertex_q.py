"""Region-based Q-learning on any regions that have vertices: section 3 of the first paper."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats, Indices
from rq_learning.learners.base import Learner
from rq_learning.learners.controller import Step
from rq_learning.learners.fovea import Fovea, GoalSettings
from rq_learning.learners.region import triangles as model
from rq_learning.learners.region.replay import Batch, Replay
from rq_learning.learners.spaces import action_range
from rq_learning.regions.effect import effect_shares
from rq_learning.settings import setting

STEPS_PER_FIT = 4
INERTIA = 5.0  # steps' worth of weight that a triangle gives to staying as it is


@dataclass(frozen=True)
class VertexSettings(GoalSettings):
    """Options of `RegionQ` and `ClusterQ`."""

    with_goal: ClassVar[Mapping[str, Any]] = {"noise": 0.4, "replay": 32, "least_height": 2.5}

    step_size: float = setting(0.5, "1 − α of Eq. 10", 0, 1)
    gamma: float = setting(0.2, "Discount for each step; raise it where rewards come late", 0, 1)
    decay: float = setting(2.5, "λ of Eq. 12, with a region's size as the unit", 1e-3, 100)
    noise: float = setting(0.3, "Standard deviation of exploration, over half the range", 0, 10)
    replay: int = setting(16, "Stored steps that are fitted again for each new one", 0, 64)
    peak_range: float = setting(2.0, "How far out a peak may stand; 1 is the action's limit", 1, 10)
    least_height: float = setting(
        1.0, "The least Q_max in Eq. 14, in the rewards' root mean square", 1e-3, 100
    )
    blend: bool = setting(
        True, "Blend the neighbours' triangles into one; false adds them up, as Eq. 13 does"
    )


VertexSettingsT = TypeVar("VertexSettingsT", bound=VertexSettings)


class VertexQ(Learner[VertexSettingsT]):
    """Keeps a triangle at each vertex. Works in the unit cube, with actions scaled to ±1."""

    triangles: Floats  # a row for each vertex, made by the subclass

    @abstractmethod
    def _neighbours(self, states: Floats) -> tuple[Indices, Floats]:
        """Return the rows of each state's neighbouring states, and their squared distances."""

    @abstractmethod
    def _visit(self, state: Floats, action: Floats, reward: float) -> None:
        """Let the regions take note of a step."""

    def value(self, observation: ArrayLike) -> float:
        """Return the best action's value."""
        return float(self._best_values(self._scaled(self._flat(observation))))

    def _build(self) -> None:
        low, high = action_range(self.action_space, type(self).__name__)
        self._action_low, self._action_high = low, high
        self._action_centre, self._action_radius = (high + low) / 2, (high - low) / 2
        self._span = self.high - self.low
        self._fovea = self._new_fovea()
        self._replay = Replay(self.low.size, low.size)

    def _new_fovea(self) -> Fovea:
        return Fovea(self.settings, self.low, self.high)

    def _choose(self, observation: Floats, memory: Floats, rng: np.random.Generator | None) -> Any:
        action = self._scaled_choice(self._scaled(observation), rng)
        unscaled = self._action_centre + self._action_radius * action
        return _within(unscaled, self._action_low, self._action_high)

    def _scaled_choice(self, state: Floats, rng: np.random.Generator | None) -> Floats:
        triangles, shares = self._around(state)
        if self.settings.blend:
            best = model.peak(model.blend(triangles, shares))
        else:
            best = model.best_peak(triangles, shares, self._least_height)
        if rng is None:
            return best
        noise = self.settings.noise * self._fovea.exploration(self.low + self._span * state)
        return _within(best, -1, 1) + rng.normal(0, noise, best.size)

    def _update(self, step: Step, memory: Floats) -> None:
        state, next_state = self._scaled(step.observation), self._scaled(step.next_observation)
        action = _within((step.action - self._action_centre) / self._action_radius, -1, 1)
        self._replay.add(state, next_state, action, step.reward, step.terminated)
        self._visit(state, action, step.reward)
        if self._replay.count % STEPS_PER_FIT == 0:
            older = STEPS_PER_FIT * self.settings.replay
            batch = self._replay.batch(STEPS_PER_FIT, older, self.rng)
            self._fit(self._half_mirrored(batch) if self._fovea.mirrors else batch)

    def _half_mirrored(self, batch: Batch) -> Batch:
        """Swap half of the steps for their mirror images about the goal, at the cube's middle."""
        chosen = self.rng.random((len(batch.rewards), 1)) < 0.5
        flipped = chosen & self._fovea.features
        return batch._replace(
            states=np.where(flipped, 1 - batch.states, batch.states),
            next_states=np.where(flipped, 1 - batch.next_states, batch.next_states),
            actions=np.where(chosen, -batch.actions, batch.actions),
        )

    def _fit(self, batch: Batch) -> None:
        """Steps 5 and 6 of the algorithm, for a batch of steps at once."""
        rows, squares = self._neighbours(batch.states)
        triangles, shares = self.triangles[rows], effect_shares(squares, self.settings.decay)
        if self.settings.blend:
            triangles = model.blend(triangles, shares)[:, None]
        futures = self._futures(batch)
        moves = self._moves(
            triangles, batch.actions[:, None], batch.rewards[:, None], futures[:, None]
        )
        self._credit(rows, shares, moves)

    def _futures(self, batch: Batch) -> Floats:
        """Return γ max Q of Eq. 10, taken in the next state."""
        return self.settings.gamma * batch.goes_on * self._best_values(batch.next_states)

    def _moves(
        self, triangles: Floats, actions: Floats, rewards: Floats, futures: Floats
    ) -> Floats:
        """Return what each step alone would add to a triangle's peak and height."""
        values = model.q_value(triangles, actions, self._least_height)
        changes = model.q_change(values, rewards, futures, self.settings.step_size)
        peaks = self._shifted_peak(triangles, actions, changes)
        peaks = model.replaced_peak(triangles, peaks, actions, values + changes)
        return np.concatenate([peaks - model.peak(triangles), changes[..., None]], axis=-1)

    def _shifted_peak(self, triangles: Floats, actions: Floats, changes: Floats) -> Floats:
        return model.shifted_peak(triangles, actions, changes, self._least_height)

    def _credit(self, rows: Indices, shares: Floats, moves: Floats) -> None:
        """Eq. 3: each neighbouring state takes its share of a step's move."""
        touched, places = np.unique(rows.ravel(), return_inverse=True)
        shared = (shares[..., None] * moves).reshape(rows.size, -1)
        sums = np.transpose([np.bincount(places, column) for column in shared.T])
        # A mean, not a sum: a vertex that many of the steps reach must not overshoot.
        weights = INERTIA + np.bincount(places, shares.ravel())
        fitted = self.triangles[touched] + sums / weights[:, None]
        reach = self.settings.peak_range
        model.peak(fitted)[:] = _within(model.peak(fitted), -reach, reach)
        self.triangles[touched] = fitted

    def _best_values(self, states: Floats) -> Floats:
        triangles = model.blend(*self._around(states))
        return model.q_value(triangles, _within(model.peak(triangles), -1, 1), self._least_height)

    def _around(self, states: Floats) -> tuple[Floats, Floats]:
        """Return the neighbouring states' triangles, and their shares of the effect (Eq. 12)."""
        rows, squares = self._neighbours(states)
        return self.triangles[rows], effect_shares(squares, self.settings.decay)

    @property
    def _least_height(self) -> float:
        return self.settings.least_height * self._replay.reward_scale

    def _scaled(self, observation: Floats) -> Floats:
        return _within((self._fovea.magnified(observation) - self.low) / self._span, 0, 1)

    def _observations(self, states: Floats) -> Floats:
        """Invert `_scaled` for rows."""
        return self._fovea.observations(self.low + self._span * states)


def _within(values: Floats, low: Floats | float, high: Floats | float) -> Floats:
    return np.minimum(np.maximum(values, low), high)  # half the cost of np.clip on short arrays
