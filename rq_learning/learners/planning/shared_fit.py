"""One robust Bayesian fit of what actions do, over the recent steps of all clusters."""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.response import Response
from rq_learning.learners.planning.stored import Stored

_WINDOW = 2048
_GUESSING_STEPS = 60
# Prior spreads. A full action's effect, in units of the noise; then, relative to that effect,
# its change over half an observation's range, a steady drift, and that drift's change.
_GAIN, _GAIN_SLOPE, _DRIFT, _DRIFT_SLOPE = 6.0, 0.4, 0.03, 0.03
# The noise counts as at least this share of a full action's effect.
_NOISE_FLOOR = 0.02
# Degrees of freedom of the errors' Student distribution.
_TAILS = 6.0


def regressors(drives: Floats, offsets: Floats) -> Floats:
    """Return (drive, 1) ⊗ (1, offset) along the last axis."""
    one = np.ones((*drives.shape[:-1], 1))
    products = (
        np.concatenate([drives, one], axis=-1)[..., None]
        * np.concatenate([one, offsets], axis=-1)[..., None, :]
    )
    return products.reshape(*drives.shape[:-1], -1)


class SharedFit(Stored):
    """A(q)Δf = Wᵀ·regressors(A(q)H(q)a, state − centre) + noise, for the goal features f.

    Each row of W has a prior variance of its own, learned from the evidence, so terms that the
    data do not call for drop out. Variances are in units of the noise's.
    """

    stored = (
        *("response", "states", "changes", "actions", "trust", "count"),
        *("centre", "spread", "weights", "fallback", "covariance", "variances", "noise"),
    )

    def __init__(self, shape: tuple[int, int, int], memory: int, slopes: bool) -> None:
        dimensions, features, actions = shape
        self.response = Response(memory)
        self.states = np.zeros((_WINDOW, dimensions))
        self.changes = np.zeros((_WINDOW, self.response.whitener.size, features))
        self.actions = np.zeros((_WINDOW, memory + 1, actions))
        self.trust = np.zeros(_WINDOW)
        self.count = 0
        self.centre, self.spread = np.zeros(dimensions), np.zeros(dimensions)
        shares = np.full((actions + 1, dimensions + 1), _GAIN_SLOPE)
        shares[:, 0], shares[-1], shares[-1, 0] = 1, _DRIFT_SLOPE, _DRIFT
        shares[:, 1:] *= 1 if slopes else 1e-6
        self._shares = shares.ravel() ** 2
        self._gain_rows = np.arange(actions) * (dimensions + 1)
        self.variances = _GAIN**2 * self._shares
        self.covariance = np.diag(self.variances)
        self.weights = np.zeros((shares.size, features))
        self.fallback = np.zeros_like(self.weights)  # the prior's mean
        self.noise = 1.0  # variance

    @property
    def power(self) -> float:
        """The mean square effect of one full action on one feature."""
        return float((self.weights[self._gain_rows] ** 2).mean())

    def add(self, state: Floats, changes: Floats, actions: Floats, trust: float) -> bool:
        """Keep a step, its changes and actions newest first. Return whether a refit was due."""
        row = self.count % _WINDOW
        self.states[row], self.changes[row], self.actions[row] = state, changes, actions
        self.trust[row] = trust
        self.count += 1
        due = self.count % min(1 + self.count // 24, 32) == 0
        if due:
            self._refit()
        return due

    def forget(self, kept: int) -> None:
        """Drop all but the last steps. Where those say nothing, the old gain stands in."""
        rows = np.arange(max(self.count - kept, 0), self.count) % _WINDOW
        for array in (self.states, self.changes, self.actions, self.trust):
            array[: rows.size] = array[rows]
        self.count = rows.size
        self.fallback[self._gain_rows] = self.weights[self._gain_rows]
        self.variances = _GAIN**2 * self._shares
        self._refit(robust=False)

    def _refit(self, robust: bool = True) -> None:
        size, response = min(self.count, _WINDOW), self.response
        states, changes, actions = self.states[:size], self.changes[:size], self.actions[:size]
        trust = self.trust[:size]
        targets = response.whitener @ changes
        drives = response.action_filter() @ actions
        if robust and size > 4 * drives.shape[1] + 4:
            errors = targets - regressors(drives, states - self.centre) @ self.weights
            surprises = trust * (errors**2).mean(axis=1) / self.noise
            trust = trust * np.minimum((_TAILS + 2) / (_TAILS + surprises), 1)
        self.centre, self.spread = states.mean(axis=0), states.std(axis=0)
        offsets = states - self.centre
        if size <= _GUESSING_STEPS:
            self._guess_response(offsets, targets, trust)
            drives = response.action_filter() @ actions
        errors = self._fit_weights(regressors(drives, offsets), targets, trust)
        table = self.weights.reshape(drives.shape[1] + 1, offsets.shape[1] + 1, -1)[:-1]
        gains = table[:, 0] + np.tensordot(offsets, table[:, 1:], (1, 1))
        if size > 2 * drives.shape[1]:
            response.refine(changes, actions @ gains, errors, trust / self.noise)
            drives, targets = response.action_filter() @ actions, response.whitener @ changes
            self._fit_weights(regressors(drives, offsets), targets, trust)
        self._weigh_terms(size)

    def _guess_response(self, offsets: Floats, targets: Floats, trust: Floats) -> None:
        """Take the H with the most evidence: Gauss-Newton steps cannot jump between delays."""
        impulses, odds = self.response.guesses()
        filters = impulses @ self.response.whitening().T
        drives = (filters @ self.actions[: len(trust)]).transpose(1, 0, 2)
        root = np.sqrt(trust)[:, None]
        inputs = root * regressors(drives, np.tile(offsets, (len(odds), 1, 1)))
        outputs = root * targets
        precisions = inputs.transpose(0, 2, 1) @ inputs + np.diag(1 / self.variances)
        moments = inputs.transpose(0, 2, 1) @ outputs
        explained = (moments * np.linalg.solve(precisions, moments)).sum(axis=(1, 2))
        unexplained = (outputs**2).sum() * (1 + 1e-9) - explained + 1e-30
        cost = len(trust) * np.log(unexplained) + np.linalg.slogdet(precisions)[1]
        self.response.impulse = impulses[(odds - targets.shape[1] / 2 * cost).argmax()]

    def _fit_weights(self, inputs: Floats, targets: Floats, trust: Floats) -> Floats:
        weighted = inputs.T * trust
        self.covariance = np.linalg.inv(weighted @ inputs + np.diag(1 / self.variances))
        shift = self.covariance @ (weighted @ (targets - inputs @ self.fallback))
        self.weights = self.fallback + shift
        errors = targets - inputs @ self.weights
        squares = trust @ errors**2 + (1 / self.variances) @ shift**2
        self.noise = max(float(squares.mean()) / len(trust), _NOISE_FLOOR**2 * self.power, 1e-18)
        return errors

    def _weigh_terms(self, size: int) -> None:
        """MacKay's update of the prior variances, held near their defaults while data are few."""
        defaults = max(self.power / self.noise, _GAIN**2) * self._shares
        determined = np.maximum(1 - self.covariance.diagonal() / self.variances, 0)
        squares = ((self.weights - self.fallback) ** 2).mean(axis=1) / self.noise
        hold = min(2.0, (30 / size) ** 2 + 0.001)
        self.variances = (squares + hold * defaults) / (determined + hold)
        self.variances[self._gain_rows] = defaults[self._gain_rows]
