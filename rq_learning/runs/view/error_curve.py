"""A run's errors over time, in a bounded number of points however long it lasts."""

import math

import numpy as np

from rq_learning.arrays import Floats

_BINS = 200
_FIRST_SPAN = 10.0  # [s]


class ErrorCurve:
    """Means over equal bins, whose width doubles whenever the run outgrows `span` [s]."""

    def __init__(self) -> None:
        self.span = _FIRST_SPAN
        self._start = math.nan
        self._bins = np.zeros((3, _BINS))  # Σ error, steps with an error, all steps

    def add(self, time: float, error: float) -> None:
        """`error` is NaN while the target is unseen."""
        if not time >= self._start:  # the first step, or a clock that was set back
            self._start, self._bins[:] = time, 0
        while time - self._start >= self.span:
            halved = self._bins.reshape(3, -1, 2).sum(axis=2)
            self.span, self._bins = 2 * self.span, np.hstack([halved, np.zeros_like(halved)])
        seen = math.isfinite(error)
        place = int((time - self._start) / self.span * _BINS)
        self._bins[:, place] += (error if seen else 0, seen, 1)

    def points(self) -> tuple[Floats, Floats]:
        """Return the times [s] and the mean errors, with NaN where the target was unseen."""
        (places,) = self._bins[2].nonzero()
        sums, counts, _ = self._bins[:, places]
        return (places + 0.5) * self.span / _BINS, sums / np.where(counts, counts, np.nan)
