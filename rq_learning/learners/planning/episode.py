"""What the goal planner remembers of an episode: named parts of one flat array."""

import functools
import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning import motion_models
from rq_learning.learners.planning.layout import Layout, interpolated
from rq_learning.learners.planning.predictor import Predictor

_FRAMES = 64  # the longest latency at 60 Hz, and some more
_COASTING = 0.5  # [s] for which an unseen target is followed


class Episode:
    """A view of the flat array, which is what `predict` hands out as its `state`."""

    frames: Floats  # so far
    answered: Floats  # 1 once the newest frame has its command
    pace: Floats  # [s] the usual time between frames
    unseen: Floats  # [s] since the last reading that was believed; negative before the first
    rejected: Floats  # 1 if the last reading was not believed
    observed: Floats  # the newest observation as it came
    state: Floats  # the same, with predicted features where they were not seen or not believed
    reading: Floats  # the features, as last believed
    times: Floats  # [s] of the last frames, oldest first; the newest is 0
    travel: Floats  # at those times, since the episode began
    commanded: Floats  # the commands' integral
    command: Floats
    level: Floats  # the motors'
    slack: Floats  # of their backlash
    detour: Floats  # the travel that is left of one
    detoured: Floats  # how many have begun since the goal was last reached
    predictor: Predictor

    def __init__(self, layout: Layout, memory: Floats | None = None) -> None:
        parts, size = _parts(layout.bounds.shape[1], layout.features.size, layout.axes)
        self.memory = np.zeros(size) if memory is None else memory
        views = {name: self.memory[where].reshape(shape) for name, where, shape in parts}
        self.predictor = Predictor(*(views.pop(name) for name in Predictor._fields))
        vars(self).update(views)
        if memory is None:
            self.times[:] = np.arange(1.0 - _FRAMES, 1)
            self.pace[...], self.unseen[...] = layout.period, -1

    @property
    def tracking(self) -> bool:
        """Whether the target was seen lately enough to be predicted."""
        return bool(0 <= self.unseen <= max(_COASTING, float(self.pace)))

    def awaits(self, observed: Floats) -> bool:
        """Tell whether that is the newest frame, and still lacks its command."""
        same = self.observed.tobytes() == observed.tobytes()  # NaN is equal to itself here
        return same and bool(self.frames) and not self.answered

    def add_frame(self, duration: float, travel: Floats) -> None:
        """Append a frame that came `duration` [s] after the last, in which the axes travelled."""
        for array in (self.times, self.travel, self.commanded):
            array[:-1] = array[1:]
        self.times[:-1] -= duration
        self.travel[-1] += travel
        self.commanded[-1] += duration * self.command
        # One late frame says little about when the next will come.
        if self.frames > 1:
            duration = min(duration, 1.5 * float(self.pace))
        self.pace += max(1 / float(self.frames), 0.1) * (duration - self.pace)

    def travel_at(self, times: Floats) -> Floats:
        """Return the travel at past times [s]."""
        return interpolated(times, self.times, self.travel)

    def mean_commands(self, starts: Floats, duration: float) -> Floats:
        """Return the mean command over `duration` [s] from each of some past times."""
        ends = interpolated(np.array([starts, starts + duration]), self.times, self.commanded)
        return (ends[1] - ends[0]) / duration


@functools.cache
def _parts(
    dimensions: int, features: int, axes: int
) -> tuple[list[tuple[str, slice, tuple[int, ...]]], int]:
    filters = (features, motion_models.COUNT)
    shapes: dict[str, tuple[int, ...]] = {
        **dict.fromkeys(("frames", "answered", "pace", "unseen", "rejected", "detoured"), ()),
        **dict.fromkeys(("observed", "state"), (dimensions,)),
        "reading": (features,),
        **dict.fromkeys(("travel", "commanded"), (_FRAMES, axes)),
        **dict.fromkeys(("command", "level", "slack", "detour"), (axes,)),
        "times": (_FRAMES,),
        "means": (3, *filters),
        "covariances": (3, 3, *filters),
        **dict.fromkeys(("losses", "window_losses"), filters),
        "variances": (2, features),
    }
    parts, start = [], 0
    for name, shape in shapes.items():
        parts.append((name, slice(start, start + math.prod(shape)), shape))
        start += math.prod(shape)
    return parts, start
