"""The timing of a system: when an action takes effect, and how a drift persists."""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.stored import Stored

_LONGEST_GUESSED_DELAY = 4
# Before any data, most of a drift is expected to last into the next step.
_PERSISTENCE_MEAN = np.array([0.8, 0.0, 0.0])
_PERSISTENCE_SPREAD = np.array([0.15, 0.07, 0.05])
# [steps] The prior spread of the ramp time, the least that matters, and the most that is modelled.
_RAMP_SPREAD, _SHORTEST_RAMP, _LONGEST_RAMP = 0.4, 0.1, 6.0


def convolution(taps: Floats, rows: int, columns: int) -> Floats:
    """Return the matrix that convolves a signal of `columns` steps with `taps`."""
    padded = np.concatenate([taps, np.zeros(rows + columns)])
    return padded[np.arange(rows)[:, None] - np.arange(columns)]


def ramped(actions: Floats, ramp: float) -> tuple[Floats, Floats]:
    """Return the mean and the last level of a motor that needs `ramp` steps to change by one.

    `actions` is by (..., lag, action), newest first. The motor starts at the oldest.
    """
    if ramp < _SHORTEST_RAMP or not actions.size:
        return actions, actions
    levels = actions.copy()
    for lag in range(actions.shape[-2] - 2, -1, -1):
        before = levels[..., lag + 1, :]
        levels[..., lag, :] = np.minimum(
            np.maximum(actions[..., lag, :], before - 1 / ramp), before + 1 / ramp
        )
    rises = levels[..., :-1, :] - levels[..., 1:, :]
    means = levels.copy()
    means[..., :-1, :] -= ramp / 2 * rises * np.abs(rises)
    return means, levels


class Response(Stored):
    """Δf = J·H(q)·ramped(a) + drift, where A(q)·drift is unpredictable and q steps back in time.

    H, A and the ramp time are scalars, shared by all features and actions. That is why a few steps
    are enough to learn them.
    """

    stored = ("impulse", "whitener", "ramp")

    def __init__(self, memory: int) -> None:
        self.impulse = np.eye(memory + 1)[0]  # H: the share of an action that acts k steps later
        self.whitener = np.append(1, -_PERSISTENCE_MEAN[:memory])  # A
        self.ramp = 0.0

    @property
    def delay(self) -> int:
        """The steps before an action shows a good part of its effect."""
        return int((self.impulse >= 0.5 * self.impulse.max()).argmax())

    @property
    def lateness(self) -> float:
        """The mean delay [steps]."""
        return float(np.arange(self.impulse.size) @ self.impulse**2)

    def whitening(self) -> Floats:
        """Return the matrix that turns H into A·H, cut off at the memory's length."""
        return convolution(self.whitener, self.impulse.size, self.impulse.size)

    def action_filter(self) -> Floats:
        """Return the coefficients of A·H."""
        return np.convolve(self.whitener, self.impulse)[: self.impulse.size]

    def drives(self, actions: Floats) -> Floats:
        """Return A(q)H(q)·ramped(a) for actions by (..., lag, action)."""
        return self.action_filter() @ ramped(actions, self.ramp)[0]

    def guesses(self) -> tuple[Floats, Floats]:
        """Return rival values of H, the present one first, and their log prior odds."""
        size = self.impulse.size
        delays = np.arange(min(size, _LONGEST_GUESSED_DELAY + 1))
        sharp = np.eye(size)[delays]
        lagging = convolution(0.5 ** np.arange(size), size, delays.size).T
        lagging /= np.linalg.norm(lagging, axis=1, keepdims=True)
        split = (sharp[:-1] + sharp[1:]) / 2**0.5
        odds = np.concatenate(
            [[-2.0 - self.delay], -1.0 * delays, -1.5 - delays, -1.0 - delays[:-1]]
        )
        return np.vstack([self.impulse, sharp, lagging, split]), odds

    def refine(
        self, changes: Floats, actions: Floats, gains: Floats, errors: Floats, precisions: Floats
    ) -> None:
        """Take one Gauss-Newton step on H, A and the ramp time.

        Args:
            changes: Δf, now and before, by (step, lag, feature).
            actions: Now and before, by (step, lag, action).
            gains: J, by (step, action, feature).
            errors: What the present model leaves unexplained, by (step, feature).
            precisions: One over the variance of each step's error.
        """
        size, order = self.impulse.size, self.whitener.size - 1
        if order == 0:
            return
        ramp = self.ramp if self.ramp >= _SHORTEST_RAMP else 0.0
        means, slower = (ramped(actions, time)[0] for time in (ramp, ramp + _SHORTEST_RAMP))
        by_ramp = (self.action_filter() @ (slower - means))[:, None] @ gains / _SHORTEST_RAMP
        by_lag = (means @ gains).transpose(0, 2, 1).reshape(-1, size)
        past_changes = changes[:, 1:].transpose(0, 2, 1).reshape(-1, order)
        drifts = past_changes - by_lag @ convolution(self.impulse, size, order + 1)[:, 1:]
        slopes = np.hstack([by_lag @ self.whitening(), -drifts, by_ramp.reshape(-1, 1)])
        weighted = slopes.T * np.repeat(precisions, errors.shape[1])
        # A tap is free to move only if it or its neighbour is in use, which keeps H sparse.
        usage = np.convolve(self.impulse**2, [0.01, 1, 0.02])[1:-1] + 0.015**2
        variances = np.concatenate([usage, _PERSISTENCE_SPREAD[:order] ** 2, [_RAMP_SPREAD**2]])
        from_prior = np.concatenate(
            [self.impulse, self.whitener[1:] + _PERSISTENCE_MEAN[:order], [ramp]]
        )
        precision = weighted @ slopes + np.diag(1 / variances)
        precision[:size, :size] += 1e3 * np.outer(self.impulse, self.impulse)  # turn, do not shrink
        pull = weighted @ errors.ravel() - from_prior / variances
        step = np.linalg.solve(precision, pull)
        if ramp + step[-1] < _SHORTEST_RAMP:
            step[-1] = -ramp
            step[:-1] = np.linalg.solve(precision[:-1, :-1], pull[:-1] + precision[:-1, -1] * ramp)
        self.whitener[1:] += step[size:-1]
        self.ramp = min(ramp + float(step[-1]), _LONGEST_RAMP)
        impulse = self.impulse + step[:size]
        # J carries the size and the sign.
        self.impulse = impulse / np.copysign(np.linalg.norm(impulse), impulse.sum())
