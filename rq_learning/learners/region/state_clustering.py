"""The state clustering (SC) algorithm: section 4.2 of the first paper, Eq. 16 to 18.

States belong together if one action, the default action, earns a similar reward in them. A step
that takes this action is a probe.
"""

import numpy as np

from rq_learning.arrays import Floats, Indices, NamedArrays
from rq_learning.learners.region.replay import checked
from rq_learning.regions.convex import ConvexClusters
from rq_learning.regions.effect import effect_shares


def estimated_reward(shares: Floats, vertex_rewards: Floats) -> float:
    """Eq. 16: r̂ = Σ μ_j r_j / Σ μ_j. The paper divides by N, which shrinks the estimate."""
    return float(shares @ vertex_rewards)


def similarity(reward: float, estimates: Floats | float, scale: float) -> Floats:
    """Eq. 17: ξ = 1 / (1 + d²(r, r̂)), with rewards measured in units of `scale`."""
    return 1 / (1 + np.square((reward - estimates) / scale))


def vertex_estimates(squared_distances: Floats, vertex_rewards: Floats, span: float) -> Floats:
    """Eq. 18: r̂_j = μ_j r_j, normalised as Eq. 16 is, which leaves r_j.

    A vertex further away than `span` has no effect, and its estimate is similar to no reward.
    """
    return np.where(squared_distances <= span**2, vertex_rewards, np.inf)


class StateClusters:
    """Convex clusters in the unit cube, whose vertices remember the default action's reward.

    Args:
        values: Numbers that a learner keeps at each vertex, and that move with it.
        threshold: The least similarity that counts as similar.
        decay: λ of Eq. 12, with a cluster's radius as the unit.
        margin: A cluster also holds the states this near it.
        span: The greatest distance between two vertices of a cluster.
        pooled: How many of the nearest clusters give a state its neighbouring states.
    """

    def __init__(
        self,
        hulls: ConvexClusters,
        values: Floats,
        threshold: float,
        decay: float,
        margin: float,
        span: float,
        pooled: int = 1,
    ) -> None:
        self.hulls, self.values, self.pooled = hulls, values, pooled
        self.threshold, self.decay, self.margin, self.span = threshold, decay, margin, span
        self.rewards = np.zeros(hulls.capacity)
        self._tabulate()

    def gap(self, state: Floats) -> float:
        """Return how far `state` is outside all clusters and their margins; 0 or less inside."""
        return float(self.hulls.gaps(state).min(initial=np.inf)) - self.margin

    def acting(self, states: Floats) -> Indices:
        """Return the cluster that each state is deepest in, or else nearest to."""
        if not self.hulls:
            return np.zeros(states.shape[:-1], np.intp)
        return self.hulls.gaps(states).argmin(axis=-1)

    def neighbours(self, states: Floats) -> tuple[Indices, Floats]:
        """Return the nearest clusters' vertices, and their squared distances in the mean radius.

        Every cluster is padded to one length, with vertices that are infinitely far away.
        """
        clusters, flat = self._nearest(states), (*states.shape[:-1], -1)
        rows = self._rows[clusters].reshape(flat)
        offsets = self.hulls.points[rows] - states[..., None, :]
        unit = self._squared_radii[clusters].sum(axis=-2) / clusters.shape[-1]
        squares = np.einsum("...k,...k->...", offsets, offsets) / unit
        return rows, squares + self._padding[clusters].reshape(flat)

    def estimate(self, state: Floats) -> float:
        """Return the reward that the default action should earn at `state`."""
        rows, squares = self.neighbours(state)
        return estimated_reward(effect_shares(squares, self.decay), self.rewards[rows])

    def probe(self, state: Floats, reward: float, scale: float, values: Floats) -> None:
        """Learn from the default action's reward at `state`. A new vertex there gets `values`."""
        inside = self.gap(state) <= 0
        if inside and similarity(reward, self.estimate(state), scale) >= self.threshold:
            return
        acting = int(self.acting(state))
        if inside and self.hulls.holds(acting, state):
            self._contract(acting, state, reward, values)
        elif (similar := self._similar_cluster(state, reward, scale)) is not None:
            self._fill(self.hulls.extend(similar, state), reward, values)
        elif not self.hulls.full:
            self._fill(self.hulls.generate(state), reward, values)

    def arrays(self) -> NamedArrays:
        """Return the clusters and what their vertices hold, for a policy file."""
        used = self.hulls.owners >= 0
        held = {"vertex_rewards": self.rewards[used], "vertex_values": self.values[used]}
        return {**self.hulls.arrays(), **held}

    def restore(self, arrays: NamedArrays) -> None:
        """Invert `arrays`."""
        self.hulls.restore(arrays)
        used = self.hulls.owners >= 0
        self.rewards[used] = checked(arrays, "vertex_rewards", self.rewards[used].shape)
        self.values[used] = checked(arrays, "vertex_values", self.values[used].shape)
        self._tabulate()

    def _nearest(self, states: Floats) -> Indices:
        if self.pooled == 1 or not self.hulls:
            return self.acting(states)[..., None]
        return self.hulls.gaps(states).argsort(axis=-1)[..., : self.pooled]

    def _similar_cluster(self, state: Floats, reward: float, scale: float) -> int | None:
        """Return the nearest cluster of which every vertex foresaw the reward."""
        squares = np.square(self.hulls.points - state).sum(axis=1)
        foresaw = similarity(reward, self._vertex_estimates(squares), scale) >= self.threshold
        similar = np.flatnonzero(foresaw[self._rows[: len(self.hulls)]].all(axis=1))
        return int(similar[self.hulls.gaps(state)[similar].argmin()]) if similar.size else None

    def _vertex_estimates(self, squares: Floats) -> Floats:
        return vertex_estimates(squares, self.rewards, self.span)

    def _contract(self, cluster: int, state: Floats, reward: float, values: Floats) -> None:
        """Split off `state` and its nearest vertex, as a cluster of their own."""
        if self.hulls.full:
            return
        row = self.hulls.contract(cluster, state)[0]
        point, held = self.hulls.points[row].copy(), (self.rewards[row], self.values[row].copy())
        self._fill(self.hulls.generate(state), reward, values)
        self._fill(self.hulls.extend(len(self.hulls) - 1, point), *held)

    def _fill(self, row: int | None, reward: float, values: Floats) -> None:
        if row is not None:
            self.rewards[row], self.values[row] = reward, values
            self._tabulate()

    def _tabulate(self) -> None:
        """Lay the clusters out as rows of one length, for look-ups in batches."""
        members = self.hulls.members or [np.zeros(1, np.intp)]  # at first a blank vertex acts
        sizes = np.array([[len(rows)] for rows in members])
        places = np.arange(sizes.max())
        self._rows = np.concatenate(members)[sizes.cumsum()[:, None] - 1 - places % sizes]
        real = places < sizes
        self._padding = np.where(real, 0.0, np.inf)
        variances = self.hulls.points[self._rows].var(axis=1, where=real[..., None])
        self._squared_radii = variances.sum(axis=1, keepdims=True) + 1e-12
