"""Convex clusters that each keep the least-squares statistics of the steps taken in them."""

import numpy as np
from numpy.typing import NDArray

from rq_learning.arrays import Floats
from rq_learning.learners.planning.stored import Stored
from rq_learning.regions.convex import TOLERANCE, ConvexClusters
from rq_learning.regions.effect import effect

# A cluster's statistics span about this many steps.
_SPAN = 1000
# Surprise is a squared error over its expected value. One step above this is not explained.
_UNEXPLAINED = 4.0
# A cluster contracts when its running mean of surprise passes this.
_MISFIT = 2.5


class ModelClusters(Stored):
    """Clusters that grow over the states whose outcome they predict, and contract from others."""

    stored = ("hulls", "moments", "counts", "centres", "misfits")

    def __init__(self, dimensions: int, max_clusters: int, row_size: int, rows: int = 0) -> None:
        """`rows` is the height of a cluster's statistics, where they are not square."""
        self.hulls = ConvexClusters(dimensions, max_clusters)
        self.moments = np.zeros((max_clusters, rows or row_size, row_size))  # Σ row·rowᵀ
        self.counts = np.zeros(max_clusters)
        self.centres = np.zeros((max_clusters, dimensions))
        self.misfits = np.zeros(max_clusters)

    def blend(self, state: Floats, width: float) -> Floats:
        """Return Σ μ·moments, with Eq. 12 taken on the distance to each cluster."""
        effects = effect(np.maximum(self.hulls.gaps(state), 0) ** 2, 1 / width**2)
        shape = self.moments.shape[1:]
        flat = effects @ self.moments.reshape(-1, shape[0] * shape[1])[: len(self.hulls)]
        return flat.reshape(*state.shape[:-1], *shape)

    def add(self, state: Floats, row: Floats, surprise: float, radius: float) -> None:
        """Give a step to a cluster, which reaches at most `radius` from its centre."""
        self.add_steps(state, row[:, None] * row, 1, surprise, radius)

    def add_steps(
        self, state: Floats, moments: Floats, steps: int, surprise: float, radius: float
    ) -> None:
        """Give a cluster the summed statistics of some steps from near one state."""
        cluster = self._cluster_for(state, surprise, radius)
        kept = 1 - steps / _SPAN
        self.moments[cluster] = kept * self.moments[cluster] + moments
        self.counts[cluster] = kept * self.counts[cluster] + steps
        self.centres[cluster] += steps * (state - self.centres[cluster]) / self.counts[cluster]

    def within_reach(self, state: Floats, radius: float) -> NDArray[np.bool_]:
        """Return whether each cluster's centre lies within `radius` of the state."""
        return ((self.centres[: len(self.hulls)] - state) ** 2).sum(axis=1) <= radius**2

    def forget(self) -> None:
        """Drop the statistics and keep the shapes."""
        self.moments[:] = self.misfits[:] = 0

    def _cluster_for(self, state: Floats, surprise: float, radius: float) -> int:
        hulls = self.hulls
        if not hulls.members:
            return self._generate(state)
        gaps = hulls.gaps(state)
        within_reach = self.within_reach(state, radius)
        cluster = int(np.where(within_reach, gaps, np.inf).argmin())
        if hulls.max_clusters > 1 and not within_reach[cluster]:
            return self._generate(state)
        self.misfits[cluster] += 0.2 * (min(surprise, 1.5 * _UNEXPLAINED) - self.misfits[cluster])
        if hulls.max_clusters > 1 and self.misfits[cluster] > _MISFIT:
            self.misfits[cluster] = 0
            if (hulls.vertices(cluster) - state).std() <= TOLERANCE:
                return cluster  # nothing would be left of it
            self._contract(cluster, state)
            return self._generate(state)
        if gaps[cluster] > 0.1 * radius and surprise < _UNEXPLAINED:
            hulls.thin(cluster)
            hulls.extend(cluster, state)
        return cluster

    def _contract(self, cluster: int, state: Floats) -> None:
        before = len(self.hulls)
        self.hulls.contract(cluster, state)
        if len(self.hulls) < before:
            self._close_ranks(cluster)

    def _generate(self, state: Floats) -> int:
        if self.hulls.full:
            self._merge_least_used()
        self.hulls.generate(state)
        return len(self.hulls) - 1

    def _merge_least_used(self) -> None:
        apart = ((self.centres[:, None] - self.centres) ** 2).sum(axis=2)
        np.fill_diagonal(apart, np.inf)
        # Ward's cost, so that a lone cluster in a rarely seen place outlives a crowded one.
        cluster = int((self.counts * apart.min(axis=1)).argmin())
        heir = int(apart[cluster].argmin())
        self.moments[heir] += self.moments[cluster]
        self.counts[heir] += self.counts[cluster]
        share = self.counts[cluster] / self.counts[heir]
        self.centres[heir] += share * (self.centres[cluster] - self.centres[heir])
        self.hulls.remove(cluster)
        self._close_ranks(cluster)

    def _close_ranks(self, removed: int) -> None:
        for array in (self.moments, self.counts, self.centres, self.misfits):
            array[removed:-1] = array[removed + 1 :]
            array[-1] = 0
