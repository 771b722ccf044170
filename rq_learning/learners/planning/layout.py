"""What the goal planner is told of its task, and the units that it works in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rq_learning.arrays import Floats, Indices
from rq_learning.errors import InputError
from rq_learning.learners.planning.backlash import PLAYS
from rq_learning.learners.planning.basis import TwistBasis
from rq_learning.learners.planning.options import PlanningSettings
from rq_learning.learners.planning.scales import Scales

# [s] The longest latency that is looked for finely, unless `memory` steps last longer.
LONGEST_LATENCY = 0.7
# Where positions are not observed, the motors' (lag, ramp) [s] are found along with the latency.
GUESSED_TIMINGS = np.array([(0, 0), (0, 0.1), (0, 0.2), (0, 0.33), (0, 0.6), (0.1, 0), (0.25, 0)])


@dataclass
class Layout:
    """Which observations are what, and their present limits.

    A feature is in half ranges from the middle of its bounds. Other observations, and commands,
    are in the half ranges that they had when learning began, so new limits leave the model as it
    is. An axis's *travel* is in seconds at a command of 1.
    """

    features: Indices
    positions: Indices  # of the axes; empty if they are not observed
    goal: Floats
    bounds: Floats  # of the observations, as two rows
    speeds: Floats  # the lowest and highest commands
    travel_per_position: Floats
    widest_probe: Floats  # [travel]
    period: float  # [s]
    longest_latency: float  # [s]
    basis: TwistBasis | None  # unless J is learned by the axes themselves

    @property
    def columns(self) -> int:
        """The number of coordinates in which J is learned: a twist's, or else the axes."""
        return 6 if self.basis else self.axes

    @property
    def axes(self) -> int:
        """The number of commands."""
        return self.speeds.shape[1]

    @property
    def timings(self) -> Floats:
        """Each (lag, ramp) for which travel is kept. Measured travel is kept for each play."""
        return np.zeros((len(self.plays), 2)) if self.positions.size else GUESSED_TIMINGS

    @property
    def many_axes(self) -> bool:
        """Whether it sees more than two axes, whose J bends more and takes longer to find."""
        return self.positions.size > 2

    @property
    def spare_axes(self) -> bool:
        """Whether it sees more axes than the goal's features need."""
        return self.positions.size > self.features.size

    @property
    def plays(self) -> Floats:
        """Each backlash that is looked for, by (play, axis). With many axes it costs too much."""
        if self.many_axes or not self.positions.size:
            return np.zeros((1, self.axes))
        return PLAYS[:, None] * self.widest_probe

    @property
    def top_speeds(self) -> Floats:
        """Half the range of each command."""
        return (self.speeds[1] - self.speeds[0]) / 2

    def on_bounds(self, state: Floats) -> NDArray[np.bool_]:
        """Return whether each observation is on its lower bound, and on its upper."""
        return np.abs(state - self.bounds) < 1e-6

    def pose(self, state: Floats) -> Floats:
        """Return the axes' positions as travel."""
        return state[self.positions] * self.travel_per_position

    def moved(self, states: Floats, travel: Floats) -> Floats:
        """Return the states with the axes' positions, if it has any, moved by `travel`."""
        states = states.copy()
        if self.positions.size:
            states[..., self.positions] += travel / self.travel_per_position
        return states


def checked_layout(
    settings: PlanningSettings, scales: Scales, bounds: Floats, actions: Floats
) -> Layout:
    """Return the layout for bounds in the env's units, or refuse the goal or the positions."""
    goal, positions = settings.goal or {}, list(settings.positions or ())
    size, axes = bounds.shape[1], actions.shape[1]
    for index, value in goal.items():
        if not 0 <= index < size:
            raise InputError(f"goal names observation {index}, but they run from 0 to {size - 1}")
        low, high = bounds[:, index]
        # The margin lets a goal lie on a bound that float32 has rounded.
        if abs(2 * value - low - high) > 1.001 * (high - low):
            raise InputError(
                f"the goal of observation {index} must be between {low:g} and {high:g}, "
                f"not {value:g}"
            )
    spare = set(range(size)) - set(goal)
    if positions and not len(positions) == len(spare & set(positions)) == axes:
        raise InputError(
            f"positions must name {axes} different observations among {sorted(spare)}, "
            f"one for each action, not {positions}"
        )
    features = sorted(goal)
    values = np.array([goal[index] for index in features])
    return Layout(
        features=np.array(features),
        positions=np.array(positions, np.intp),
        goal=(values - scales.origin[features]) / scales.unit[features],
        bounds=scales.state(bounds),
        speeds=scales.command(actions),
        travel_per_position=scales.unit[positions] / scales.action_unit[: len(positions)],
        widest_probe=(settings.probe if positions else np.inf) / scales.action_unit,
        period=settings.period,
        longest_latency=max(LONGEST_LATENCY, settings.memory * settings.period),
        basis=TwistBasis(settings.screws, positions, scales) if settings.screws else None,
    )


def interpolated(when: Floats, times: Floats, values: Floats) -> Floats:
    """Return `values`, by (time, column), at each of `when`; beyond the ends they are held."""
    place = np.interp(when, times, np.arange(len(times), dtype=np.float64))
    before = np.minimum(place.astype(np.intp), len(times) - 2)
    start = values.take(before, axis=0)
    return start + (place - before)[..., None] * (values.take(before + 1, axis=0) - start)
