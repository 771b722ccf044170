"""Noticing that the system is no longer the one that was learned."""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.stored import Stored

_KEPT = 0.93  # of the evidence, each step
_GAIN_ALARM = 6.0
_SURPRISE_CAP, _SURPRISE_ALARM = 9.0, 6.5
_CALM = 0.3


class Watch(Stored):
    """Running tests on the prediction errors. No single step can raise an alarm."""

    stored = ("moments", "surprise")

    def __init__(self, features: int) -> None:
        self.moments = np.zeros((2 * features, 2 * features))
        self.surprise = 1.0

    @property
    def calm(self) -> bool:
        """Whether much less is happening than usual, as when a target rests."""
        return self.surprise < _CALM

    def alarmed(self, effect: Floats, error: Floats, variance: float) -> bool:
        """Take in an action's predicted effect and the error; return whether to start afresh.

        Errors that follow the predicted effect mean that the gain has changed, as when a camera is
        turned. Errors that stay large mean that something else has.
        """
        size, square = error.size, float(error @ error)
        self.surprise += (1 - _KEPT) * (
            min(square / size / variance, _SURPRISE_CAP) - self.surprise
        )
        scale = square + 2 * size * variance + 0.05 * float(effect @ effect)
        pair = np.concatenate([effect, error])
        self.moments = _KEPT * self.moments + pair[:, None] * (pair / scale)
        cross = self.moments[:size, size:]
        explained = (
            cross * np.linalg.solve(self.moments[:size, :size] + np.eye(size), cross)
        ).sum()
        if explained < _GAIN_ALARM and self.surprise < _SURPRISE_ALARM:
            return False
        self.moments[:], self.surprise = 0, 1.0
        return True
