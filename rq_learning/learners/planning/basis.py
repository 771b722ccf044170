"""The tool's twist as the coordinates of J, in the planner's units."""

from collections.abc import Mapping, Sequence

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.learners.planning.scales import Scales
from rq_learning.twists import Twists


class TwistBasis:
    """J by the axes is `at(state)` times J by the twist, which hardly depends on the pose."""

    def __init__(
        self, screws: Mapping[int, Sequence[float]], positions: list[int], scales: Scales
    ) -> None:
        if len(positions) < 3:
            raise InputError("screws are for three or more positions; fewer need none")
        if sorted(screws) != list(range(len(positions))) or {*map(len, screws.values())} != {6}:
            raise InputError(
                f"screws must give six numbers for each of actions 0 to {len(positions) - 1}"
            )
        self._twists, self._positions, self._scales = Twists(screws), positions, scales

    def at(self, state: Floats) -> Floats:
        """Return the twist that each axis's travel gives, as rows."""
        twists = self._twists.at(self._scales.observation(state)[self._positions])
        return self._scales.action_unit[:, None] * twists

    def slopes(self, rows: Floats) -> Floats:
        """Return how the `rows` of `at` change with the state, by (axis, observation, twist)."""
        scales = self._scales
        slopes = np.zeros((len(rows), scales.unit.size, 6))
        turned = self._twists.derivatives(rows)
        slopes[:, self._positions] = (
            turned * (scales.unit[self._positions] / scales.action_unit)[:, None]
        )
        return slopes
