"""Voronoi Q-value elements as published: a fixed radius, and founding on demand."""

import numpy as np

from rq_learning.arrays import Floats, NamedArrays
from rq_learning.learners.controller import Step
from rq_learning.learners.q_learning import q_update
from rq_learning.learners.voronoi.settings import MAX_FIXED_ELEMENTS, VoronoiSettings
from rq_learning.regions.grid import MAX_VALUES
from rq_learning.regions.voronoi_index import NearestIndex


class FixedElements:
    """A state belongs to the nearest element within the radius; if there is none, it founds one.

    Once the budget is spent, the nearest element serves at any distance. So it does for the
    greedy policy, which founds nothing.
    """

    def __init__(self, size: int, actions: int, settings: VoronoiSettings) -> None:
        assert settings.radius is not None
        self._settings, self._radius = settings, settings.radius
        self._budget = min(settings.max_elements or MAX_FIXED_ELEMENTS, MAX_VALUES // actions)
        self._index = NearestIndex(size, boxes=settings.shape == "box")
        self._rows: list[Floats] = []
        self._unknown = np.zeros(actions)
        # Each state is looked up three times running: as the next one, to act, and to learn.
        self._last: tuple[Floats | None, Floats] = None, self._unknown

    @property
    def centres(self) -> Floats:
        """The point at which each element was founded."""
        return self._index.points

    def element(self, point: Floats) -> int | None:
        """Return the nearest element, if there is any."""
        return self._index.nearest(point)

    def preferences(self, point: Floats, rng: np.random.Generator | None) -> Floats:
        """Return Q(s, ·). While learning (with `rng`), a state about to found has only zeros."""
        return self._row(self.element(point)) if rng is None else self._own_row(point)

    def value(self, point: Floats) -> float:
        """Return the greatest of Q(s, ·)."""
        return float(self.preferences(point, None).max())

    def update(self, point: Floats, action: int, step: Step, next_point: Floats) -> None:
        """Apply the paper's update equation."""
        row = self._own_row(point)
        if row is self._unknown:
            row = row.copy()
            self._rows.append(row)
            self._index.add(point)
            self._last = point, row
        after = None if step.terminated else self._own_row(next_point)
        q_update(row, action, step.reward, after, self._settings)

    def arrays(self) -> NamedArrays:
        """Return all that was learned."""
        return {"centres": self.centres, "values": np.reshape(self._rows, (-1, self._unknown.size))}

    def restore(self, arrays: NamedArrays) -> None:
        """Invert `arrays`."""
        self._index.replace(arrays["centres"])
        if arrays["values"].shape != (len(self._index), self._unknown.size):
            raise ValueError(f"values of shape {arrays['values'].shape}")
        self._rows = list(arrays["values"].astype(np.float64))

    def _own_row(self, point: Floats) -> Floats:
        if point is not self._last[0]:
            element = self._index.nearest(point, self._radius)
            if element is None and len(self._rows) >= self._budget:
                element = self.element(point)
            self._last = point, self._row(element)
        return self._last[1]

    def _row(self, element: int | None) -> Floats:
        return self._unknown if element is None else self._rows[element]
