"""`ClusterQ`: CQ-learning, with triangles at the vertices of convex clusters."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats, Indices, NamedArrays
from rq_learning.errors import InputError
from rq_learning.learners.fovea import Fovea
from rq_learning.learners.region.state_clustering import StateClusters
from rq_learning.learners.region.triangles import blend, peak
from rq_learning.learners.region.vertex_q import VertexQ, VertexSettings
from rq_learning.regions.convex import ConvexClusters
from rq_learning.settings import setting

PROBES_OUTSIDE, PROBES_INSIDE = 0.3, 0.05  # shares of the steps outside and inside the clusters
PROBE_TOLERANCE = 0.1  # a motor's limits may alter the default action this much, of ±1
STRAY_GAP = 0.1  # a state this far out joins a cluster without waiting for a probe


@dataclass(frozen=True)
class ClusterSettings(VertexSettings):
    """Options of `ClusterQ`. Distances are shares of the observations' range."""

    with_goal: ClassVar[Mapping[str, Any]] = {**VertexSettings.with_goal, "pooled": 4}

    similarity: float = setting(0.5, "The least ξ of Eq. 17 that counts as similar", 1e-6, 1)
    margin: float = setting(0.02, "A cluster also holds the states this near it", 0, 1)
    span: float = setting(0.5, "Greatest distance between two vertices of a cluster", 0, 10)
    max_clusters: int = setting(32, "No cluster is generated or split beyond this many", 1, 256)
    pooled: int = setting(1, "How many of the nearest clusters act together", 1, 16)
    context: float = setting(
        0.1, "What distances count along observations without a goal, if others have one", 1e-3, 1
    )
    default_action: tuple[float, ...] | None = setting(
        None, "The action that probes a state; by default halfway up and down alternate axes"
    )


class ClusterQ(VertexQ[ClusterSettings]):
    """Model-free learning of continuous actions on regions that it finds for itself."""

    algorithm = "cq"
    settings_class = ClusterSettings
    clusters_class = StateClusters

    def region_points(self) -> list[Floats]:
        """Return the vertices of each cluster."""
        hulls = self.clusters.hulls
        return [self._observations(hulls.vertices(cluster)) for cluster in range(len(hulls))]

    def region_of(self, observation: ArrayLike) -> int | None:
        """Return the cluster that acts at `observation`, or None while there is none."""
        state = self._scaled(self._flat(observation))
        return int(self.clusters.acting(state)) if self.clusters.hulls else None

    def _build(self) -> None:
        super()._build()
        settings = self.settings
        self._default_action = self._scaled_default_action()
        hulls = ConvexClusters(self.low.size, settings.max_clusters)
        self.triangles = np.zeros((hulls.capacity, self._default_action.size + 1))
        self.clusters = self.clusters_class(
            hulls,
            self.triangles,
            settings.similarity,
            settings.decay,
            settings.margin,
            settings.span,
            settings.pooled,
        )

    def _new_fovea(self) -> Fovea:
        return Fovea(self.settings, self.low, self.high, self.settings.context)

    def _scaled_default_action(self) -> Floats:
        given, low, high = self.settings.default_action, self._action_low, self._action_high
        if given is None:
            return 0.5 * (-1.0) ** np.arange(low.size)
        if len(given) != low.size or not ((low <= given) & (given <= high)).all():
            raise InputError(
                f"default_action must lie from {low.tolist()} to {high.tolist()}, not {list(given)}"
            )
        return (given - self._action_centre) / self._action_radius

    def _neighbours(self, states: Floats) -> tuple[Indices, Floats]:
        return self.clusters.neighbours(states)

    def _scaled_choice(self, state: Floats, rng: np.random.Generator | None) -> Floats:
        if rng is not None:
            # A probe spoils the error near a goal, and far from it may lose the target.
            draw, share = rng.random(), self.settings.least_exploration if self.goal else 1
            if draw < share * PROBES_INSIDE or (
                draw < share * PROBES_OUTSIDE and self.clusters.gap(state) > 0
            ):
                return self._default_action
        return super()._scaled_choice(state, rng)

    def _visit(self, state: Floats, action: Floats, reward: float) -> None:
        if np.abs(action - self._default_action).max() <= PROBE_TOLERANCE:
            self._probe(state, reward)
        elif self.clusters.gap(state) > STRAY_GAP:
            # A recording of someone else's actions may hold no probe at all.
            self._probe(state, self.clusters.estimate(state))

    def _probe(self, state: Floats, reward: float) -> None:
        self.clusters.probe(state, reward, self._replay.reward_scale, self._first_triangle(state))

    def _first_triangle(self, state: Floats) -> Floats:
        """Return a new vertex's triangle: the one that acted there, with half its action.

        Inherited whole, an early and wrong action spreads over the space and is slow to unlearn.
        """
        triangle = blend(*self._around(state))
        peak(triangle)[:] = peak(triangle).clip(-1, 1) / 2
        return triangle

    def _arrays(self) -> NamedArrays:
        return {**self.clusters.arrays(), **self._replay.arrays()}

    def _restore(self, arrays: NamedArrays) -> None:
        self.clusters.restore(arrays)
        self._replay.restore(arrays)
