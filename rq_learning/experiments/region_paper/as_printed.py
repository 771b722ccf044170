"""Learners with one repair taken back, so that its effect can be measured."""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.controller import Step
from rq_learning.learners.region import triangles as model
from rq_learning.learners.region.cluster_q import PROBE_TOLERANCE, ClusterQ
from rq_learning.learners.region.region_q import RegionQ
from rq_learning.learners.region.replay import Batch
from rq_learning.learners.region.state_clustering import StateClusters
from rq_learning.regions.effect import effect


class RewardsRetreat(RegionQ):
    """Eq. 19 with the printed sign."""

    def _update(self, step: Step, memory: Floats) -> None:
        super()._update(step._replace(reward=-step.reward), memory)


class SameStateBootstrap(RegionQ):
    """Eq. 2 and 10 take max Q in the state that the step left."""

    def _fit(self, batch: Batch) -> None:
        super()._fit(batch._replace(next_states=batch.states))


class EffectScalesReward(RegionQ):
    """Eq. 3 and 9: every neighbour takes a whole step, toward μ·r."""

    def _fit(self, batch: Batch) -> None:
        rows, squares = self._neighbours(batch.states)
        rewards = effect(squares, self.settings.decay) * batch.rewards[:, None]
        futures = self._futures(batch)[:, None]
        moves = self._moves(self.triangles[rows], batch.actions[:, None], rewards, futures)
        self._credit(rows, np.ones(rows.shape), moves)


class AlwaysRepels(RegionQ):
    """Eq. 14 moves the peak away from the action, whatever the sign of dQ."""

    def _shifted_peak(self, triangles: Floats, actions: Floats, changes: Floats) -> Floats:
        return super()._shifted_peak(triangles, actions, -np.abs(changes))


class SignPerAxis(RegionQ):
    """Eq. 14 moves the peak by the whole of η along each axis."""

    def _shifted_peak(self, triangles: Floats, actions: Floats, changes: Floats) -> Floats:
        shifts = super()._shifted_peak(triangles, actions, changes) - model.peak(triangles)
        eta = np.linalg.norm(shifts, axis=-1, keepdims=True)
        return model.peak(triangles) + eta * np.sign(shifts)


class NoLeastHeight(RegionQ):
    """Eq. 14 divides by the height, however low; only zero itself is avoided."""

    @property
    def _least_height(self) -> float:
        return 1e-9


class HeightOnlyRises(RegionQ):
    """Fig. 5: the height changes only when Eq. 15 applies."""

    def _moves(
        self, triangles: Floats, actions: Floats, rewards: Floats, futures: Floats
    ) -> Floats:
        moves = super()._moves(triangles, actions, rewards, futures)
        updated = model.q_value(triangles, actions, self._least_height) + model.height(moves)
        model.height(moves)[:] = np.maximum(updated - model.height(triangles), 0)
        return moves


class RandomFirstPeaks(RegionQ):
    """Arbitrary first values, the only source of variety where nothing explores."""

    def _build(self) -> None:
        super()._build()
        peaks = model.peak(self.triangles)
        peaks[:] = self.rng.uniform(-1, 1, peaks.shape)


class NothingRepaired(
    SameStateBootstrap,
    EffectScalesReward,
    SignPerAxis,
    AlwaysRepels,
    NoLeastHeight,
    HeightOnlyRises,
    RandomFirstPeaks,
):
    """All of the above but the reward's sign."""


class _ShrunkEstimates(StateClusters):
    def estimate(self, state: Floats) -> float:
        rows, squares = self.neighbours(state)
        effects = effect(squares, self.decay)[np.isfinite(squares)]
        return float(np.mean(effects * self.rewards[rows[: effects.size]]))

    def _vertex_estimates(self, squares: Floats) -> Floats:
        return effect(squares / (self.span / 2) ** 2, self.decay) * self.rewards


class ShrunkEstimates(ClusterQ):
    """Eq. 16 and 18 without normalising."""

    clusters_class = _ShrunkEstimates


class _RawRewards(StateClusters):
    def probe(self, state: Floats, reward: float, scale: float, values: Floats) -> None:
        super().probe(state, reward, 1.0, values)


class RawRewards(ClusterQ):
    """Eq. 17 in the reward's own units."""

    clusters_class = _RawRewards


class _OneRange(StateClusters):
    def _tabulate(self) -> None:
        super()._tabulate()
        self._squared_radii[:] = (self.span / 2) ** 2


class OneRange(ClusterQ):
    """Eq. 12 with the same λ in clusters of any size."""

    clusters_class = _OneRange


class ContractsOnAnyAction(ClusterQ):
    """Inside a cluster, the reward of whatever action was taken is held against Eq. 16."""

    def _visit(self, state: Floats, action: Floats, reward: float) -> None:
        if self.clusters.gap(state) <= 0:
            self._probe(state, reward)
        else:
            super()._visit(state, action, reward)


class DefaultActionOutside(ClusterQ):
    """Section 4.3: outside the clusters there is only the default action."""

    def _scaled_choice(self, state: Floats, rng: np.random.Generator | None) -> Floats:
        if self.clusters.gap(state) > 0:
            return self._default_action
        return super()._scaled_choice(state, rng)


class OnlyProbesCluster(ClusterQ):
    """A stray state waits for a probe."""

    def _visit(self, state: Floats, action: Floats, reward: float) -> None:
        if np.abs(action - self._default_action).max() <= PROBE_TOLERANCE:
            self._probe(state, reward)


class BlankNewVertices(ClusterQ):
    """A new vertex inherits nothing."""

    def _first_triangle(self, state: Floats) -> Floats:
        return np.zeros(self.triangles.shape[1])
