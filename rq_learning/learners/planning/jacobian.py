"""The Jacobian over the whole reach: one Bayesian fit with slopes, corrected by nearby clusters.

    whitened Δfeatures = Wᵀ·whitened (Δtravel ⊗ (1, state − origin)) + noise

Each feature has its own rows, which hold the regressors and then the left side, since each is
whitened in its own way. Its priors are in proportion to its own part of J.

With a basis, the travel is the tool's twist, and the slopes are along the features alone.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from rq_learning.arrays import Floats
from rq_learning.learners.planning.latency import JACOBIAN_PRIOR
from rq_learning.learners.planning.layout import Layout
from rq_learning.learners.planning.model_clusters import ModelClusters
from rq_learning.learners.planning.options import PlanningSettings
from rq_learning.learners.planning.stored import Stored
from rq_learning.regions.effect import effect

RECENT = 32  # rows that count in the fits before any cluster holds them
# The prior spread of J's change over half an observation's range, as a share of J.
_SLOPE, _FEATURE_SLOPE = 0.35, 0.15
_STEEPEST = 2.0  # the same, for as steep a slope as an arm has
_MOST_NOVEL = 0.4  # so that a large turn of the camera is noticed anywhere
# With many axes, the priors' spreads are at least these [half ranges for a unit of travel].
_USUAL, _USUAL_FOR_SLOPES = 0.7, 0.1
_USUAL_NOISE = 0.002**2  # [half ranges²] likewise; it counts as one row
_TWIST_SLOPE = 0.5  # along a feature, where J is by the twist
_SHIFT_SHARE = 0.03  # of the prior spread, for what a shift does to an orientation
_LEAST_NOISE = 1e-12  # [half ranges²]
_SPAN = 4000  # [rows] that the shared fit remembers
_HYPERPRIOR = 30  # [rows] at which that prior counts like one measured slope
_BEND = 0.3  # the variance of J in a cluster, over that which the slopes give it overall
_LOCAL, _LOCAL_WITHOUT_SLOPES = 0.05, 0.6  # the least share by which J may differ in a cluster
# The goal features stay near the goal, so they count for less in the clusters' distances.
_FEATURE_WEIGHT = 0.2
# A cluster's reach and the effect function's range, as shares of the visited states' spread.
_RADIUS, _WIDTH = 0.3, 0.2


class LocalJacobian(NamedTuple):
    """J near one state, by (axis, feature)."""

    state: Floats
    value: Floats
    slopes: Floats  # by (axis, observation, feature)
    covariances: Floats  # by (feature, axis, axis)

    def at(self, state: Floats) -> Floats:
        """Return J at a state nearby."""
        return self.value + (state - self.state) @ self.slopes


class JacobianMap(Stored):
    """The slopes along each observation have a prior variance that is learned from the evidence."""

    stored = (
        *("clusters", "moments", "recent", "recent_states", "origin", "visits", "noise"),
        *("weights", "covariances", "slope_priors", "powers", "count"),
    )

    def __init__(self, layout: Layout, settings: PlanningSettings) -> None:
        axes, dimensions, features = layout.columns, layout.bounds.shape[1], layout.features.size
        self._basis = layout.basis
        self._along = layout.features if layout.basis else np.arange(dimensions)  # J has slopes
        self._size = size = axes * (self._along.size + 1)
        self._local = settings.local_models and settings.cluster_limit > 1
        self._sloped, self._many_axes = settings.slopes, layout.many_axes
        # Σ row·rowᵀ. A cluster keeps only the lines of it that belong to `_levels`.
        self.moments = np.zeros((features, size + 1, size + 1))
        self.clusters = ModelClusters(dimensions, settings.cluster_limit, size + 1, features * axes)
        self.recent = np.zeros((features, RECENT, size + 1))
        self.recent_states = np.zeros((RECENT, dimensions))
        self.count = 0  # rows that have gone into `moments`
        self.origin = np.zeros(dimensions)
        self.visits = np.zeros((3, dimensions))  # Σ 1, Σ state, Σ state²
        self.noise = np.full(features, _USUAL_NOISE if layout.many_axes else 1.0)
        self.weights = np.zeros((features, size))
        self.covariances = np.tile(JACOBIAN_PRIOR * np.eye(size), (features, 1, 1))  # over noise
        self.powers = np.full(features, JACOBIAN_PRIOR)  # the mean square of J, over noise
        self._levels = slice(0, size, self._along.size + 1)  # the terms that are not slopes
        self._features = layout.features
        self._last: LocalJacobian | None = None  # a step asks for the same state several times
        self._first_priors = np.full(dimensions, _SLOPE**2)
        self._first_priors[layout.features] = _FEATURE_SLOPE**2
        self._relevance = np.ones((features, axes, 1))
        if layout.basis:
            self._first_priors = np.full(features, _TWIST_SLOPE**2)
            self._relevance[np.isin(layout.features, settings.orientations), :3] = _SHIFT_SHARE**2
        self._first_priors *= 1 if settings.slopes else 1e-9
        self.slope_priors = np.tile(self._first_priors, (axes, 1))
        self.metric = np.ones(dimensions)
        self.metric[layout.features] = _FEATURE_WEIGHT if features < dimensions else 1

    def regressors(self, moves: Floats, states: Floats) -> Floats:
        """Return Δtravel ⊗ (1, state − origin) for each change."""
        terms = np.column_stack([np.ones(len(states)), (states - self.origin)[:, self._along]])
        return (moves[:, :, None] * terms[:, None]).reshape(len(moves), -1)

    def set_recent(self, rows: Floats, states: Floats) -> None:
        """Replace the recent rows, given by (feature, change, term)."""
        self._last = None
        empty = RECENT - len(states)
        self.recent[:, :empty], self.recent_states[:empty] = 0, states[0]
        self.recent[:, empty:], self.recent_states[empty:] = rows, states

    def weigh_recent(self, weights: Floats) -> None:
        """Scale the recent rows to count that much, by (change, feature)."""
        self.recent *= np.sqrt(weights).T[..., None]
        self._last = None

    def keep(self, count: int, surprise: float) -> None:
        """Move the oldest of the recent rows to the statistics."""
        rows, state = self.recent[:, :count], self.recent_states[:count].mean(axis=0)
        moments = rows.swapaxes(1, 2) @ rows
        self.moments *= 1 - count / _SPAN
        self.moments += moments
        self.count += count
        self.visits += state ** np.arange(3)[:, None]
        lines = moments[:, self._levels].reshape(-1, self._size + 1)
        radius = _RADIUS * self._spread()[1]
        self.clusters.add_steps(self.metric * state, lines, count, surprise, radius)
        rows[:], self._last = 0, None

    def forget(self) -> None:
        """Drop the statistics. The clusters' shapes stay."""
        self.clusters.forget()
        self.moments[:] = self.recent[:] = self.count = 0
        self.slope_priors[:], self._last = self._first_priors, None

    def fit(self, with_noise: bool) -> None:
        """Refit W, and then the priors. The noise can be fitted while all rows are recent."""
        self._last = None
        shape = (self.noise.size, len(self.slope_priors), self._along.size + 1)
        priors, powers = np.full(shape, JACOBIAN_PRIOR), self.powers
        if self._many_axes:
            # Their features' noises differ thirtyfold, so no prior in noise widths suits them all.
            priors[..., 0] = np.maximum(_USUAL**2 / self.noise, powers)[:, None]
            powers = powers + _USUAL_FOR_SLOPES**2 / self.noise
        priors[..., 1:] = powers[:, None, None] * self.slope_priors
        priors *= self._relevance
        for feature, (prior, rows) in enumerate(zip(priors, self.recent, strict=True)):
            moments, ridge = self.moments[feature] + rows.T @ rows, 1 / prior.ravel()
            self.covariances[feature] = _inverse(moments[:-1, :-1], ridge)
            self.weights[feature] = weights = self.covariances[feature] @ moments[-1, :-1]
            if with_noise:
                residual, count = moments[-1, -1] - weights @ moments[-1, :-1], rows.any(1).sum()
                if self._many_axes:  # MacKay's: the squared errors over the rows that W leaves free
                    residual += _USUAL_NOISE - weights**2 @ ridge
                    count += 1 - (1 - self.covariances[feature].diagonal() * ridge).sum()
                self.noise[feature] = max(residual / max(count, 1), _LEAST_NOISE)
        table = self.weights.reshape(priors.shape) / np.sqrt(self.noise)[:, None, None]
        typical = table @ self._terms(self.recent_states[-1])
        self.powers = (typical**2).mean(axis=1) + 1
        if self._sloped and not self._basis:
            # MacKay's update: a variance is the slope's square over how well the data fix it.
            squares = (table**2 / self.powers[:, None, None]).mean(axis=0)[:, 1:]
            variances = self.covariances.diagonal(axis1=1, axis2=2).reshape(priors.shape)
            determined = np.maximum(1 - variances / priors, 0).mean(axis=0)[:, 1:]
            hold = (_HYPERPRIOR / (self.count + RECENT)) ** 2 + 0.001
            evident = (squares + hold * self._first_priors) / (determined + hold)
            # Early misfit must not pass for a steep slope, which would mislead far away.
            self.slope_priors = np.minimum(evident, self._first_priors * (1 + self.count / RECENT))
            # A feature moves with the commands, so a free slope along it would soak up misfit.
            self.slope_priors[:, self._features] = self._first_priors[self._features]

    def at(self, state: Floats) -> LocalJacobian:
        """Return the fit at `state`, plus the correction from the rows near it."""
        if self._last is None or self._last.state.tobytes() != state.tobytes():
            self._last = self._fitted_at(state.copy())
        return self._last

    def _fitted_at(self, state: Floats) -> LocalJacobian:
        axes, terms = len(self.slope_priors), self._terms(state)
        table = self.weights.reshape(-1, axes, terms.size).transpose(1, 2, 0)
        halves = (self.covariances.reshape(-1, terms.size) @ terms).reshape(-1, terms.size, axes)
        correction, local = self._correction(state)
        covariances = (terms @ halves).reshape(-1, axes, axes) + local
        covariances *= self.noise[:, None, None]
        value = terms @ table + correction.T
        if self._basis is None:
            return LocalJacobian(state, value, table[:, 1:], covariances)
        rows = self._basis.at(state)
        slopes = self._basis.slopes(rows) @ value
        slopes[:, self._along] = (table[:, 1:].T @ rows.T).T
        return LocalJacobian(state, rows @ value, slopes, rows @ covariances @ rows.T)

    def _terms(self, state: Floats) -> Floats:
        return np.append(1, (state - self.origin)[self._along])

    def novelty(self, state: Floats) -> float:
        """Return the share by which J may differ from that of the nearest cluster in use."""
        offsets = self.clusters.centres[self.clusters.moments[:, 0, 0] > 0] - self.metric * state
        offsets[:, self._features] = 0
        return min(_STEEPEST * float((offsets**2).sum(axis=1).min(initial=1)) ** 0.5, _MOST_NOVEL)

    def explain(self) -> tuple[Floats, Floats]:
        """Return the recent rows' effects and residuals in noise widths, by (change, feature)."""
        rows, widths = self.recent, np.sqrt(self.noise)
        correction = self._correction(self.recent_states[RECENT // 2])[0][..., None]
        effects = rows[..., :-1] @ self.weights[..., None] + rows[..., self._levels] @ correction
        return effects[..., 0].T / widths, (rows[..., -1] - effects[..., 0]).T / widths

    def _correction(self, state: Floats) -> tuple[Floats, Floats]:
        """Fit a constant to what W leaves of the rows, each weighted by Eq. 12 on its distance."""
        shape = (self.noise.size, len(self.slope_priors))
        if not (self._local and self.clusters.hulls.members):
            return np.zeros(shape), np.zeros((*shape, shape[1]))
        spreads, spread = self._spread()
        width = _WIDTH * spread
        moments = self.clusters.blend(self.metric * state, width).reshape(*shape, -1)
        nearness = effect((self.recent_states - state) ** 2 @ self.metric**2, 1 / width**2)
        moments += self.recent[..., self._levels].swapaxes(1, 2) * nearness @ self.recent
        misfit = moments[..., -1:] - moments[..., :-1] @ self.weights[..., None]
        # Where J has slopes it probably bends too, so there clusters may differ most.
        shares = (
            _BEND * self.slope_priors @ spreads[self._along] ** 2
            + (_LOCAL if self._sloped else _LOCAL_WITHOUT_SLOPES) ** 2
        )
        priors = np.eye(shape[1]) / (self.powers[:, None, None] * shares)
        covariances = np.linalg.inv(moments[..., self._levels] + priors)
        return (covariances @ misfit)[..., 0], covariances

    def _spread(self) -> tuple[Floats, float]:
        """Return the visited states' standard deviations, and their length in the metric."""
        _, mean, square = self.visits / np.maximum(self.visits[0], 1)
        spreads = np.sqrt(np.maximum(square - mean**2, 0))
        return spreads, max(float(np.linalg.norm(self.metric * spreads)), 0.05)


def _inverse(gram: Floats, ridge: Floats) -> Floats:
    """Return (gram + diag(ridge))⁻¹, in a third of the time of `numpy.linalg.inv`."""
    matrix = gram.copy()
    matrix.flat[:: ridge.size + 1] += ridge + 1e-11 * gram.diagonal()
    root = lapack.dtrtri(lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)[0], lower=True)[0]
    return root.T @ root
