"""Noticing that the system is no longer the one that was learned."""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.regression import TAILS, log_likelihood
from rq_learning.learners.planning.stored import Stored

_KEPT = 0.93  # of the running sums, each step
# [log odds] What each step costs the rival, the most that it can win, and what it needs.
_HANDICAP, _BEST_STEP, _GAIN_ALARM = 0.1, 4.0, 10.0
# Surprise is a squared error over its expected value.
_SURPRISE_CAP, _SURPRISE_ALARM = 12.0, 7.0
_CALM = 0.3
_ECHO = 4  # [steps] that one false reading disturbs


class Watch(Stored):
    """Running tests on the prediction errors. No single step can raise an alarm.

    A rival predicts each error from the action's expected effect, which works only if the gain has
    changed, as when a camera is turned. Errors that stay large mean that something else has.
    """

    stored = ("moments", "odds", "suspect_steps", "surprise", "muted")

    def __init__(self, features: int) -> None:
        self.moments = np.zeros((features, 2 * features))  # Σ effect·(effect, error)ᵀ
        self.odds = 0.0  # the rival's lead, as a cumulative sum that stops at zero
        self.suspect_steps = 0  # since the rival took the lead
        self.surprise = 1.0
        self.muted = 0  # steps until a jump has left the memory

    @property
    def calm(self) -> bool:
        """Whether much less is happening than usual, as when a target rests."""
        return self.surprise < _CALM

    @property
    def steps_since_change(self) -> int:
        """After an alarm, how many of the last steps show the system as it is now."""
        return min(max(self.suspect_steps, 4), 16)

    def alarmed(self, effect: Floats, error: Floats, variance: float) -> bool:
        """Take in an action's expected effect and the error; return whether to start afresh."""
        square = float(error @ error) / variance
        self.surprise += (1 - _KEPT) * (min(square / error.size, _SURPRISE_CAP) - self.surprise)
        self.suspect_steps = self.suspect_steps + 1 if self.odds else 1
        # No turn explains an error far beyond the effect, and the reaction to it looks like one.
        if square > 6 * float(effect @ effect) / variance + 20 * error.size:
            self.muted = _ECHO
        if self.muted:
            self.muted -= 1
        else:
            self._challenge(effect / variance**0.5, error / variance**0.5)
        if self.odds < _GAIN_ALARM and self.surprise < _SURPRISE_ALARM:
            return False
        self.moments[:], self.odds, self.surprise = 0, 0.0, 1.0
        return True

    def _challenge(self, effect: Floats, error: Floats) -> None:
        size = error.size
        turn = np.linalg.solve(self.moments[:, :size] + 0.1 * np.eye(size), self.moments[:, size:])
        ours, rival = (float(miss @ miss) for miss in (error, error - effect @ turn))
        lead = log_likelihood(rival, size) - log_likelihood(ours, size)
        self.odds = max(self.odds + min(lead, _BEST_STEP) - _HANDICAP, 0.0)
        weighted = np.concatenate([effect, error]) / (TAILS * size + ours)
        self.moments = _KEPT * self.moments + effect[:, None] * weighted
