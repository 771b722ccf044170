"""Values at the clusters' vertices, found by value iteration through the clusters' models."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.spatial import cKDTree

from rq_learning.arrays import Floats, Indices, NamedArrays
from rq_learning.learners.planning.outcome_models import OutcomeModels
from rq_learning.learners.planning.stored import Stored
from rq_learning.regions.effect import effect_shares

_NEIGHBOURS = 10
_DECAY = 3.0  # λ of Eq. 12, with distances in units of the farthest neighbour's
_TILTS, _TILT_DAMPING = 3, 0.03
_SWEEPS = 60


class Journey(NamedTuple):
    """Where held actions lead, and the discounted rewards on the way."""

    states: Floats
    rewards: Floats
    discounts: Floats  # what is left of the future; 0 once the episode has ended

    @classmethod
    def starting_at(cls, states: Floats) -> "Journey":
        """Return journeys that have not begun."""
        return cls(states, np.zeros(len(states)), np.ones(len(states)))


class VertexValues(Stored):
    """The vertices as they were at the last sweep, each with a wary and a curious value.

    The two differ in what it is worth to leave the known states, which `frontier` gives for each
    vertex, per unit of distance: a cost when acting greedily, and a bonus when exploring.
    """

    stored = ("points", "owners", "values", "frontier", "count")

    def __init__(
        self, capacity: int, bounds: Floats, models: OutcomeModels, discount: float
    ) -> None:
        self._bounds, self._models, self._discount = bounds, models, discount
        self.points = np.zeros((capacity, bounds.shape[1]))
        self.owners = np.zeros(capacity, np.intp)
        self.values, self.frontier = np.zeros((capacity, 2)), np.zeros((capacity, 2))
        self.count = 1
        self._tree = cKDTree(self.points[: self.count])

    def nearest(self, states: Floats) -> Indices:
        """Return the cluster whose vertex is nearest to each state."""
        return self.owners[self._tree.query(states)[1]]

    def at(self, states: Floats) -> Floats:
        """Return both values at each state: the effect-weighted mean over its neighbours."""
        rows, shares, beyond = self._neighbours(states)
        return (shares[:, None] @ self.values[rows])[:, 0] + beyond

    def travel(self, start: Journey, actions: Floats, steps: int) -> Journey:
        """Go on from each state with each action, held for `steps`. The actions vary fastest."""
        states, rewards, discounts = (part.repeat(len(actions), axis=0) for part in start)
        actions = np.tile(actions, (len(start.states), 1))
        for _ in range(steps):
            moves, reward, ending = self._models.outcomes(self.nearest(states), states, actions)
            states = np.minimum(np.maximum(states + moves, self._bounds[0]), self._bounds[1])
            rewards = rewards + discounts * reward
            discounts = self._discount * discounts * (1 - ending)
        return Journey(states, rewards, discounts)

    def move_to(self, vertices: Floats, owners: Indices, frontier: Floats) -> None:
        """Take new vertices, which inherit the values there."""
        size = len(vertices)
        self.values[:size] = self.at(vertices)
        self.points[:size], self.owners[:size], self.frontier[:size] = vertices, owners, frontier
        self.count, self._tree = size, cKDTree(vertices)

    def iterate(self, actions: Floats, steps: int) -> None:
        """Sweep V(vertex) ← max over the held actions of reward + discount·V(where they lead)."""
        size = self.count
        journey = self.travel(Journey.starting_at(self.points[:size]), actions, steps)
        # With the actions as the slowest axis, the maximum runs over whole rows.
        order = np.arange(size * len(actions)).reshape(size, -1).T.ravel()
        states, rewards, discounts = (part[order] for part in journey)
        rows, shares, beyond = self._neighbours(states)
        rewards = rewards[:, None] + discounts[:, None] * beyond
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        weights = (shares * discounts[:, None]).ravel()
        onward = csr_matrix((weights, rows.ravel(), starts), shape=(len(rows), size))
        values = self.values[:size]
        for _ in range(_SWEEPS):
            values[:] = (rewards + onward @ values).reshape(-1, size, 2).max(axis=0)

    def restore(self, arrays: NamedArrays) -> None:
        super().restore(arrays)
        known = (self.owners >= 0) & (self.owners < len(self._models.weights))
        if not (known.all() and 0 < self.count <= len(self.points)):
            raise ValueError("the vertices' arrays do not fit together")
        self._tree = cKDTree(self.points[: self.count])

    def _neighbours(self, states: Floats) -> tuple[Indices, Floats, Floats]:
        """Return each state's neighbours, their shares, and the worth of lying beyond them.

        Plain effects would pull a state toward the crowd of vertices, and value iteration would
        take that for free travel. So Newton steps tilt the shares until their mean is the state.
        What is still missing then is how far the state lies outside its neighbours.
        """
        distances, rows = self._tree.query(states, range(1, min(_NEIGHBOURS, self.count) + 1))
        unit = distances[:, -1:] + 1e-9
        offsets = (self.points[rows] - states[:, None]) / unit[..., None]
        exponents = _DECAY * (distances / unit) ** 2
        damping = _TILT_DAMPING * np.eye(states.shape[1])
        for _ in range(_TILTS):
            shares = effect_shares(exponents, 1)[:, None]
            miss = shares @ offsets
            spread = (offsets - miss).transpose(0, 2, 1) * shares @ (offsets - miss)
            tilt = np.linalg.solve(spread + damping, miss.transpose(0, 2, 1))
            exponents = exponents + (offsets @ tilt)[..., 0]
        shares = effect_shares(exponents, 1)
        outside = unit * np.linalg.norm(shares[:, None] @ offsets, axis=2)
        return rows, shares, outside * self.frontier[rows[:, 0]]
