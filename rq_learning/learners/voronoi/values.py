"""What adaptive elements know: Q(s, a) = V(s) + A(s, a), with slopes inside each element."""

import numpy as np

from rq_learning.arrays import Floats, Indices
from rq_learning.learners.voronoi.fits import RunningFits
from rq_learning.regions.voronoi import VoronoiDivision

# A fit remembers this many visits, plus this share of all that its element has had. V must keep
# up with the policy. A averages over ever more policies, which is what stops relapses.
VALUE_MEMORY = 100, 0.02
ADVANTAGE_MEMORY = 1000, 0.3
# A slope resists change like this many samples a standard deviation away.
VALUE_STIFFNESS = 3.0
ERROR_MEMORY = 25_000  # [steps]


class ElementValues:
    """V is a sum of parabolas, one along each axis, and each action's advantage A is a plane.

    Rows are elements. `visits` counts all their steps, `evidence` those that A remembers, and
    `errors` is the faded sum of V's squared errors.
    """

    def __init__(self, capacity: int, size: int, actions: int) -> None:
        self.value = RunningFits(capacity, 1, 2 * size - 1)
        self.advantage = RunningFits(capacity, actions, size)
        self.visits, self.evidence, self.errors = np.zeros((3, capacity))
        self._averaged = {"value": self.value.weights, "advantage": self.advantage.weights}
        self._summed = {
            "value_moments": self.value.moments,
            "advantage_moments": self.advantage.moments,
            "visits": self.visits,
            "evidence": self.evidence,
            "errors": self.errors,
        }
        self.tables = self._averaged | self._summed

    def values(self, elements: Indices, points: Floats) -> Floats:
        """Return V at each point, as that element sees it."""
        return self.value.predict(elements, _with_squares(points))[:, 0]

    def kept(self, counts: Indices, memory: tuple[float, float]) -> Floats:
        """Return the share of each element's past that outlasts its `counts` new visits."""
        least, share = memory
        return np.exp(-counts / (least + share * self.visits[: len(counts)]))

    def age(self, counts: Indices) -> None:
        """Count each element's new visits, and forget as much. An unvisited one keeps its fits."""
        live = slice(len(counts))
        self.visits[live] += counts
        self.value.fade(self.kept(counts, VALUE_MEMORY))
        advantage_kept = self.kept(counts, ADVANTAGE_MEMORY)
        self.advantage.fade(advantage_kept)
        self.evidence[live] = self.evidence[live] * advantage_kept + counts
        self.errors[live] *= np.exp(-counts.sum() / ERROR_MEMORY)

    def correct_values(
        self, division: VoronoiDivision, elements: Indices, points: Floats, errors: Floats
    ) -> None:
        """Fit V to targets that it missed by `errors`."""
        self.errors[: len(division)] += np.bincount(elements, errors**2, len(division))
        self.value.correct(
            (elements, np.zeros_like(elements)),
            _with_squares(points),
            errors,
            np.ones_like(errors),
            _with_squares(division.centres),
            VALUE_STIFFNESS * _with_squares(division.variances[None])[0],
        )

    def correct_advantages(
        self,
        division: VoronoiDivision,
        where: tuple[Indices, Indices],
        points: Floats,
        errors: Floats,
        importance: Floats,
        stiffness: float,
    ) -> None:
        """Fit A, for each step's element and action, to targets that it missed by `errors`.

        A slope resists change like `stiffness` samples a standard deviation away.
        """
        resistance = stiffness * division.variances
        self.advantage.correct(where, points, errors, importance, division.centres, resistance)

    def point_moments(self, count: int) -> Floats:
        """Return the mean of point · pointᵀ in each element. Its last row is the mean point."""
        size = self.advantage.weights.shape[-1]
        sums = self.value.moments[:count, 0, -size:, -size:]
        return sums / sums[:, -1:, -1:]

    def merging_costs(self, centres: Floats, neighbours: Indices) -> Floats:
        """Return what each element's `errors` would be if its neighbour's fits served there."""
        own = np.arange(len(centres))
        value_gaps = self.values(own, centres) - self.values(neighbours, centres)
        gaps = self.advantage.predict(own, centres) - self.advantage.predict(neighbours, centres)
        recent_steps = min(self.visits[own].sum(), ERROR_MEMORY)
        steps = recent_steps * self.evidence[own] / self.evidence[own].sum()
        return self.errors[own] + steps * (value_gaps**2 + gaps.var(axis=1))

    def split(self, element: int, new: int) -> None:
        """Let `new` inherit the element's fits and half of its evidence."""
        for table in self._summed.values():
            table[element] /= 2
        for table in self.tables.values():
            table[new] = table[element]

    def merge(self, element: int, into: int, last: int) -> float:
        """Pool an element with `into`, and give its row to `last`. Returns its share."""
        share = float(self.evidence[element] / (self.evidence[element] + self.evidence[into]))
        for table in self._averaged.values():
            table[into] += share * (table[element] - table[into])
        for table in self._summed.values():
            table[into] += table[element]
        for table in self.tables.values():
            table[element] = table[last]
        return share


def _with_squares(points: Floats) -> Floats:
    return np.hstack([points[:, :-1] ** 2, points])
