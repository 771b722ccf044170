"""The last frames, and their whitened changes, from which the model is learned.

    Δfeatures = J·Δtravel(t − latency) + the target's own motion + Δnoise

The last two terms are correlated in time, and through the feedback with the arm's motion too.
Multiplying both sides by the inverse Cholesky factor of their covariance leaves white errors, for
which least squares holds in closed loop. It equals running one Kalman filter over both sides.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rq_learning.arrays import Floats, Indices
from rq_learning.learners.planning import motion_models
from rq_learning.learners.planning.layout import Layout, interpolated
from rq_learning.learners.planning.stored import Stored

_FRAMES = 128  # the readings, and the travel of one latency before them
_READINGS = 64


class Change(NamedTuple):
    """How the features changed since the last reading."""

    features: Floats
    travel: Floats  # that this frame is the first to show
    expected: Floats | None  # of that travel; None after an unseen frame, or on a bound
    covariances: Floats  # of the J behind that


class Frame(NamedTuple):
    """What a frame adds to an episode."""

    duration: float  # [s] since the last frame
    travel: Floats  # by axis, or by (timing, axis)
    state: Floats
    seen: bool
    change: Change | None  # None unless the frame follows from a reading


class Window(Stored):
    """Frames, oldest first. Travel, in J's coordinates, and the features add up across episodes."""

    stored = ("times", "travel", "paths", "states", "seen", "joined")

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.times = np.arange(-_FRAMES, 0.0)
        self.travel = np.zeros((_FRAMES, len(layout.timings), layout.columns))
        self.paths = np.zeros((_FRAMES, layout.features.size))
        self.states = np.zeros((_FRAMES, layout.bounds.shape[1]))
        self.seen, self.joined = np.zeros((2, _FRAMES), bool)

    def add(self, frame: Frame) -> bool:
        """Append a frame, and return whether it adds a change."""
        duration, travel, state, seen, change = frame
        if basis := self._layout.basis:
            travel = travel @ basis.at(self._layout.moved(state, -np.ravel(travel) / 2))
        for name in self.stored:
            array = getattr(self, name)
            array[:-1] = array[1:]
        self.times[:-1] -= duration
        self.times[-1] = 0
        self.travel[-1] += travel
        self.paths[-1] += 0 if change is None else change.features
        self.states[-1], self.seen[-1], self.joined[-1] = state, seen, change is not None
        return change is not None and bool(self.seen[:-1].any())

    def keep(self, changes: int) -> None:
        """Forget all readings but those of the last changes."""
        self.seen[np.flatnonzero(self.seen)[: -changes - 1]] = False

    def readings(self) -> Indices:
        """Return the frames of the last readings. There is a change between each and the next."""
        return np.flatnonzero(self.seen)[-_READINGS:]

    def pace(self) -> float:
        """Return the usual time [s] between the last frames."""
        gaps = np.sort(np.diff(self.times[self.readings()]))
        return float(gaps[gaps.size // 2])

    def whitener(self, readings: Indices, model: int) -> Floats:
        """Return the matrix that whitens the changes under a motion model.

        It has a row for each change that follows from a reading. The errors keep their usual size.
        """
        joined = self.joined[readings[1:]]
        covariance = motion_models.change_covariance(model, self.times[readings])
        diagonal = covariance.diagonal() * (1 + 1e-9)
        if not joined.all():
            runs = np.cumsum(~joined)
            covariance *= (runs[:, None] == runs) & joined & joined[:, None]
        np.fill_diagonal(covariance, diagonal)
        factor = np.linalg.cholesky(covariance)
        return lapack.dtrtri(factor, lower=True)[0][joined] * factor.diagonal().min()

    def changes(self, readings: Indices) -> Floats:
        """Return the features' changes."""
        return np.diff(self.paths[readings], axis=0)

    def moves(self, readings: Indices, latencies: Floats, timings: int | None) -> Floats:
        """Return each change's travel for the first timings, by (change, latency, timing, axis)."""
        travel, when = self.travel[:, :timings], self.times[readings, None] - latencies
        flat = interpolated(when, self.times, travel.reshape(_FRAMES, -1))
        return np.diff(flat, axis=0).reshape(-1, latencies.size, *travel.shape[1:])

    def pictured(self, readings: Indices, latency: float, timing: int) -> tuple[Floats, Floats]:
        """Return the travel behind each change, and the state with the axes half-way through it."""
        travel = interpolated(self.times[readings] - latency, self.times, self.travel[:, timing])
        starts, moves = readings[:-1], np.diff(travel, axis=0)
        if self._layout.basis:  # J then depends on the features alone
            return moves, (self.states[starts] + self.states[readings[1:]]) / 2
        offsets = travel[:-1] + moves / 2 - self.travel[starts, timing]
        return moves, self._layout.moved(self.states[starts], offsets)
