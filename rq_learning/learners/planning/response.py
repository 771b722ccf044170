"""The timing of a system: when an action takes effect, and how a drift persists."""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.stored import Stored

DRIFT_ORDER = 3
_LONGEST_GUESSED_DELAY = 4
# Before any data, most of a drift is expected to last into the next step.
_PERSISTENCE_MEAN = np.array([0.8, 0.0, 0.0])
_PERSISTENCE_SPREAD = np.array([0.15, 0.07, 0.05])


def convolution(taps: Floats, rows: int, columns: int) -> Floats:
    """Return the matrix that convolves a signal of `columns` steps with `taps`."""
    padded = np.concatenate([taps, np.zeros(rows + columns)])
    return padded[np.arange(rows)[:, None] - np.arange(columns)]


class Response(Stored):
    """Δf = J·H(q)a + drift, where A(q)·drift is unpredictable and q steps back in time.

    H and A have scalar coefficients, shared by all features and actions. That is why a few steps
    are enough to learn them.
    """

    stored = ("impulse", "whitener")

    def __init__(self, memory: int) -> None:
        self.impulse = np.eye(memory + 1)[0]  # H: the share of an action that acts k steps later
        self.whitener = np.append(1, -_PERSISTENCE_MEAN[:memory])  # A

    @property
    def delay(self) -> int:
        """The steps before an action shows a good part of its effect."""
        return int((self.impulse >= 0.5 * self.impulse.max()).argmax())

    def whitening(self) -> Floats:
        """Return the matrix that turns H into A·H, cut off at the memory's length."""
        return convolution(self.whitener, self.impulse.size, self.impulse.size)

    def action_filter(self) -> Floats:
        """Return the coefficients of A·H."""
        return np.convolve(self.whitener, self.impulse)[: self.impulse.size]

    def guesses(self) -> tuple[Floats, Floats]:
        """Return rival values of H, the present one first, and their log prior odds."""
        size = self.impulse.size
        delays = np.arange(min(size, _LONGEST_GUESSED_DELAY + 1))
        sharp = np.eye(size)[delays]
        lagging = convolution(0.5 ** np.arange(1, size + 1), size, delays.size).T
        odds = np.concatenate([[-2.0 - self.delay], -1.0 * delays, -1.5 - delays])
        return np.vstack([self.impulse, sharp, lagging]), odds

    def refine(self, changes: Floats, effects: Floats, errors: Floats, precisions: Floats) -> None:
        """Take one Gauss-Newton step on H and A.

        Args:
            changes: Δf, now and before, by (step, lag, feature).
            effects: J·a, now and before, by (step, lag, feature).
            errors: What the present model leaves unexplained, by (step, feature).
            precisions: One over the variance of each step's error.
        """
        size, order = self.impulse.size, self.whitener.size - 1
        if order == 0:
            return
        by_lag = effects.transpose(0, 2, 1).reshape(-1, size)
        past_changes = changes[:, 1:].transpose(0, 2, 1).reshape(-1, order)
        drifts = past_changes - by_lag @ convolution(self.impulse, size, order + 1)[:, 1:]
        slopes = np.hstack([by_lag @ self.whitening(), -drifts])
        weighted = slopes.T * np.repeat(precisions, errors.shape[1])
        # A tap is free to move only if it or its neighbour is in use, which keeps H sparse.
        usage = np.convolve(self.impulse**2, [0.01, 1, 0.02])[1:-1] + 0.015**2
        variances = np.append(usage, _PERSISTENCE_SPREAD[:order] ** 2)
        from_prior = np.append(self.impulse, self.whitener[1:] + _PERSISTENCE_MEAN[:order])
        step = np.linalg.solve(
            weighted @ slopes + np.diag(1 / variances),
            weighted @ errors.ravel() - from_prior / variances,
        )
        self.whitener[1:] += step[size:]
        impulse = self.impulse + step[:size]
        # J carries the size and the sign.
        self.impulse = impulse / np.copysign(np.linalg.norm(impulse), impulse.sum())
