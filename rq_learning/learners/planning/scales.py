"""Between the env's units and the planners'."""

from collections.abc import Sequence

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.stored import Stored

_LONGEST_TRAVEL = 0.6  # [s] at top speed, in one unit of each of many positions


class Scales(Stored):
    """Observations from the middle of their bounds, and actions from rest, in half ranges."""

    stored = ("origin", "unit", "rest", "action_unit")

    def __init__(self, bounds: Floats, actions: Floats, positions: Sequence[int]) -> None:
        self.origin, self.unit = (bounds[0] + bounds[1]) / 2, (bounds[1] - bounds[0]) / 2
        low, high = actions
        self.rest = np.where((low < 0) & (high > 0), 0, (low + high) / 2)
        self.action_unit = (high - low) / 2
        if len(positions) == len(low) > 2 and max(positions) < self.unit.size:
            # J bends within a radian or so, however many turns of room a wrist has.
            longest = _LONGEST_TRAVEL * self.action_unit
            self.unit[list(positions)] = np.minimum(self.unit[list(positions)], longest)

    def state(self, observation: Floats) -> Floats:
        """Return the scaled observation."""
        return (observation - self.origin) / self.unit

    def observation(self, state: Floats) -> Floats:
        """Invert `state`."""
        return self.origin + self.unit * state

    def command(self, action: Floats) -> Floats:
        """Return the scaled action."""
        return (action - self.rest) / self.action_unit

    def action(self, command: Floats) -> Floats:
        """Invert `command`."""
        return self.rest + self.action_unit * command
