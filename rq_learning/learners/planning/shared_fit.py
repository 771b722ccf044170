"""One robust Bayesian fit of what actions do, over the recent steps of all clusters."""

import numpy as np

from rq_learning.arrays import Floats, Indices
from rq_learning.learners.planning.options import PlanningSettings
from rq_learning.learners.planning.regression import regressors, robust_weight
from rq_learning.learners.planning.response import Response, ramped
from rq_learning.learners.planning.stored import Stored

_WINDOW = 2048
# Other delays are tried during the first steps, and other ramp times once some steps are in.
_GUESSING_STEPS = 80
_RAMPS, _RAMP_STEPS = (0.0, 1.5, 4.0), 20
# Prior spreads. A full action's effect, in units of the noise; then, relative to that effect,
# its change over half an observation's range, a steady drift, and that drift's change.
_GAIN, _GAIN_SLOPE, _DRIFT, _DRIFT_SLOPE = 6.0, 0.4, 0.03, 0.03
_FEATURE_SLOPE = 0.15  # the gain's change along a goal feature
_LOCAL_DRIFT = 0.1  # a cluster's own drift, in units of the noise
_TRAVELLED = 0.01  # the spread of a dimension at which its slope's prior may double
_SURE = 4.0  # standard errors at which a slope is as likely real as not
# The noise counts as at least this share of a full action's effect.
_NOISE_FLOOR = 0.02


class SharedFit(Stored):
    """A(q)Δf = Wᵀ·regressors(A(q)H(q)a, state − centre) + noise, for the goal features f.

    Each row of W has a prior variance of its own, learned from the evidence, so terms that the
    data do not call for drop out. Variances are in units of the noise's.
    """

    stored = (
        *("response", "states", "changes", "actions", "trust", "local_gains", "count"),
        *("centre", "spread", "weights", "fallback", "covariance", "variances", "shares", "noise"),
    )

    def __init__(
        self, dimensions: int, goals: Indices, actions: int, settings: PlanningSettings
    ) -> None:
        memory, features = settings.memory, goals.size
        self.response = Response(memory)
        self.states = np.zeros((_WINDOW, dimensions))
        self.changes = np.zeros((_WINDOW, self.response.whitener.size, features))
        self.actions = np.zeros((_WINDOW, memory + 1, actions))
        self.trust = np.zeros(_WINDOW)
        self.local_gains = np.zeros((_WINDOW, actions, features))  # zero where none is known
        self.count = 0
        self.centre, self.spread = np.zeros(dimensions), np.zeros(dimensions)
        shares = np.full((actions + 1, dimensions + 1), _GAIN_SLOPE)
        shares[:, 0], shares[-1], shares[-1, 0] = 1, _DRIFT_SLOPE, _DRIFT
        shares[:-1, 1 + goals] = _FEATURE_SLOPE
        shares[:, 1:] *= 1 if settings.slopes else 1e-6
        self._goals, self._slopes = goals, settings.slopes
        self._first_shares = shares.ravel() ** 2
        self.shares = self._first_shares.copy()  # default prior variances, relative to the gain's
        self._gain_rows = np.arange(actions) * (dimensions + 1)
        self.variances = _GAIN**2 * self.shares
        self.covariance = np.diag(self.variances)
        self.weights = np.zeros((shares.size, features))
        self.fallback = np.zeros_like(self.weights)  # the prior's mean
        self.noise = 1.0  # variance

    @property
    def power(self) -> float:
        """The mean square effect of one full action on one feature."""
        return float((self.weights[self._gain_rows] ** 2).mean())

    def local_variances(self) -> Floats:
        """Return the prior variances of a cluster's correction to W, about its own state."""
        variances = self.variances.reshape(self._gain_rows.size + 1, -1).copy()
        # Where a term has a slope it probably bends too, so clusters may differ most in those.
        share = 0.01 if self._slopes else _GAIN_SLOPE
        variances[:, 0] = variances[:, 1:] @ self.spread**2 + share**2 * variances[:, 0]
        variances[-1, 0] += _LOCAL_DRIFT**2
        return variances.ravel()

    def doubtful_slopes(self) -> Floats:
        """Return the part of each slope that may be chance, by (input, dimension, feature)."""
        chance = _SURE**2 * self.noise * self.covariance.diagonal()
        shares = 1 / (1 + ((self.weights**2).sum(axis=1) / chance) ** 2)
        doubtful = shares[:, None] * self.weights
        return doubtful.reshape(self._gain_rows.size + 1, self.spread.size + 1, -1)[:, 1:]

    def add(
        self, state: Floats, changes: Floats, actions: Floats, trust: float, local_gain: Floats
    ) -> bool:
        """Keep a step, its changes and actions newest first. Return whether a refit was due."""
        row = self.count % _WINDOW
        self.states[row], self.changes[row], self.actions[row] = state, changes, actions
        self.trust[row] = trust
        self.local_gains[row] = local_gain if self.count > _GUESSING_STEPS else 0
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
        self.count, self.local_gains[:] = rows.size, 0
        self.fallback[self._gain_rows] = self.weights[self._gain_rows]
        # A gain that was steep along some dimension will be so again.
        learned = (self.variances / self.variances[0])[: -self.spread.size - 1]
        self.shares[: learned.size] = np.maximum(learned, self._first_shares[: learned.size])
        self.variances = _GAIN**2 * self.shares
        self._refit(robust=False)

    @property
    def _noise_floor(self) -> float:
        return max(_NOISE_FLOOR**2 * self.power, 1e-18)

    def _refit(self, robust: bool = True) -> None:
        size, response = min(self.count, _WINDOW), self.response
        states, changes, actions = self.states[:size], self.changes[:size], self.actions[:size]
        trust = self.trust[:size]
        targets = response.whitener @ changes
        drives = response.drives(actions)
        if robust and size > 4 * drives.shape[1] + 4:
            errors = targets - regressors(drives, states - self.centre) @ self.weights
            surprises = trust * (errors**2).mean(axis=1) / self.noise
            trust = trust * robust_weight(surprises)
        self.centre, self.spread = states.mean(axis=0), states.std(axis=0)
        offsets = states - self.centre
        if size <= _GUESSING_STEPS:
            self._guess_response(offsets, targets, trust)
            drives = response.drives(actions)
        errors = self._fit_weights(regressors(drives, offsets), targets, trust)
        if size > 2 * drives.shape[1]:
            self._refine_response(offsets, drives, errors, trust)
            drives, targets = response.drives(actions), response.whitener @ changes
            self._fit_weights(regressors(drives, offsets), targets, trust)
        self._weigh_terms(size)

    def _guess_response(self, offsets: Floats, targets: Floats, trust: Floats) -> None:
        """Take the timing with the most evidence: Gauss-Newton steps cannot jump between delays."""
        response, actions = self.response, self.actions[: len(trust)]
        impulses, odds = response.guesses()
        filters = impulses @ response.whitening().T
        ramps = (response.ramp, *(_RAMPS if len(trust) >= _RAMP_STEPS else ()))
        drives = np.hstack([filters @ ramped(actions, ramp)[0] for ramp in ramps]).swapaxes(0, 1)
        odds = (odds - np.array(ramps)[:, None]).ravel()
        root = np.sqrt(trust)[:, None]
        inputs = root * regressors(drives, np.tile(offsets, (len(odds), 1, 1)))
        outputs = root * targets
        precisions = inputs.transpose(0, 2, 1) @ inputs + np.diag(1 / self.variances)
        moments = inputs.transpose(0, 2, 1) @ outputs
        explained = (moments * np.linalg.solve(precisions, moments)).sum(axis=(1, 2))
        unexplained = (outputs**2).sum() * (1 + 1e-9) - explained + 1e-30
        cost = len(trust) * np.log(unexplained) + np.linalg.slogdet(precisions)[1]
        ramp, impulse = divmod(int((odds - targets.shape[1] / 2 * cost).argmax()), len(impulses))
        response.ramp, response.impulse = ramps[ramp], impulses[impulse]

    def _refine_response(
        self, offsets: Floats, drives: Floats, errors: Floats, weights: Floats
    ) -> None:
        size = len(weights)
        table = self.weights.reshape(drives.shape[1] + 1, offsets.shape[1] + 1, -1)[:-1]
        shared = table[:, 0] + np.tensordot(offsets, table[:, 1:], (1, 1))
        # The clusters' gains keep this fit's own misfit from passing for lag or drift.
        gains = np.where(self.local_gains[:size] == 0, shared, self.local_gains[:size])
        errors = errors + np.einsum("na,naf->nf", drives, shared - gains)
        squares = self.trust[:size] * (errors**2).mean(axis=1)
        noise = max(float(weights @ squares / weights.sum()), self._noise_floor)
        precisions = self.trust[:size] * robust_weight(squares / noise) / self.noise
        self.response.refine(self.changes[:size], self.actions[:size], gains, errors, precisions)

    def _fit_weights(self, inputs: Floats, targets: Floats, trust: Floats) -> Floats:
        weighted = inputs.T * trust
        self.covariance = np.linalg.inv(weighted @ inputs + np.diag(1 / self.variances))
        shift = self.covariance @ (weighted @ (targets - inputs @ self.fallback))
        self.weights = self.fallback + shift
        errors = targets - inputs @ self.weights
        squares = trust @ errors**2 + (1 / self.variances) @ shift**2
        self.noise = max(float(squares.mean()) / len(trust), self._noise_floor)
        return errors

    def _weigh_terms(self, size: int) -> None:
        """MacKay's update of the prior variances, held near their defaults while data are few."""
        defaults = max(self.power / self.noise, _GAIN**2) * self.shares
        determined = np.maximum(1 - self.covariance.diagonal() / self.variances, 0)
        squares = ((self.weights - self.fallback) ** 2).mean(axis=1) / self.noise
        hold = min(2.0, (30 / size) ** 2 + 0.001)
        # A slope may be steep only along a dimension that has been travelled. Never along a goal
        # feature: it moves with the actions, so it would soak up misfit and mislead elsewhere.
        growth = np.ones((self._gain_rows.size + 1, self.spread.size + 1))
        growth[:, 1:] += self._slopes * (self.spread / _TRAVELLED) ** 2
        growth[:-1, 1 + self._goals], growth[-1, 0] = 1, np.inf
        evident = (squares + hold * defaults) / (determined + hold)
        highest = np.maximum(growth.ravel() * defaults[0] * self._first_shares, defaults)
        self.variances = np.minimum(evident, highest)
        self.variances[self._gain_rows] = defaults[self._gain_rows]
