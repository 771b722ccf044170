"""The terms of a plan's cost. Each is ½·uᵀ·hessian·u + gradientᵀ·u in the flat plan u.

J is by (axis, feature) and includes the motors' gains. Stage k lasts Tₖ, and ends after the
travel xₖ.
"""

from typing import NamedTuple

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.horizon import Affine, Horizon

# Beyond its covariance, each axis's part of J is taken to be off by this share.
_MISMATCH = 0.04
_SMOOTHING = 0.1
_EFFORT = 1e-4
_POSTURE_TIME = 1.0  # [s] in which spare axes return
_ESCAPE, _FASTEST_ESCAPE = 3.0, 1.5  # [commands] of spare axes for each unit of value, and at most
_ASKEW = 0.2  # of the way up the value: if spare axes can go only this much of it, they slow down
_URGENCY = 4.0  # weight that a value of −1 adds to the posture's, to outweigh an uncertain J


class Cost(NamedTuple):
    """A quadratic in the plan."""

    hessian: Floats
    gradient: Floats


def tracking(horizon: Horizon, jacobian: Floats, errors: Floats) -> Cost:
    """Σ Tₖ·‖eₖ + Jᵀxₖ‖², where eₖ is the error that stage k would end with if the arm stood."""
    return _squares(horizon.travel, horizon.lengths, jacobian @ jacobian.T, errors @ jacobian.T)


def move_suppression(horizon: Horizon, jacobian: Floats, covariance: Floats, blind: float) -> Cost:
    """Σ Tₖ·blind²·Δvₖᵀ·(covariance + mismatch²·diag(JJᵀ))·Δvₖ: the error that a wrong J adds.

    The predictor absorbs a wrong J at a steady velocity, so only a change of velocity Δv counts,
    for the time `blind` [s] until its effect is seen.
    """
    metric = covariance + np.diag(_MISMATCH**2 * (jacobian**2).sum(axis=1))
    return _squares(horizon.rise, horizon.lengths * blind**2, metric)


def model_variance(horizon: Horizon, covariance: Floats) -> Cost:
    """Σ Tₖ·xₖᵀ·covariance·xₖ: what an uncertain J adds to the expected cost of tracking."""
    return _squares(horizon.travel, horizon.lengths, covariance)


def smoothness(horizon: Horizon, jacobian: Floats, blind: float) -> Cost:
    """Σ Tₖ·(share·blind)²·‖JᵀΔvₖ‖².

    A ramping motor makes a small change sooner than the plan's linear model says. Without this
    cost, it overshoots by turns, frame after frame.
    """
    return _squares(
        horizon.rise, horizon.lengths * (_SMOOTHING * blind) ** 2, jacobian @ jacobian.T
    )


def effort(horizon: Horizon, jacobian: Floats, covariance: Floats) -> Cost:
    """Σ Tₖ³·vₖᵀ·(covariance + ε·I)·vₖ, which damps directions that do little or are unknown."""
    axes = len(jacobian)
    damping = _EFFORT * (jacobian**2).sum() / axes + 1e-30
    return _squares(horizon.velocity, horizon.lengths**3, covariance + damping * np.eye(axes))


def posture(
    horizon: Horizon, jacobian: Floats, strayed: Floats, value: float, uphill: Floats
) -> Cost:
    """Σ Tₖ³·‖N·(vₖ − w)‖², where N projects on the motions that move no feature.

    w = −(1 + V)·strayed / time + escape(V)·uphill: as the pose's value V falls from 0 to −1, the
    way home gives place to the way up V, and the term's weight rises.
    """
    spare = np.linalg.svd(jacobian)[0][:, jacobian.shape[1] :]
    metric = 100 * _EFFORT * (jacobian**2).sum() / len(jacobian) * spare @ spare.T
    if value:
        way = spare @ (uphill @ spare)
        way *= min(-value * _ESCAPE, _FASTEST_ESCAPE) / (np.linalg.norm(way) + _ASKEW)
        strayed = (1 + value) * strayed - _POSTURE_TIME * way
        metric *= 1 - _URGENCY * value
    return _squares(horizon.velocity, horizon.lengths**3, metric, metric @ strayed / _POSTURE_TIME)


def _squares(quantity: Affine, weights: Floats, metric: Floats, pull: Floats | float = 0.0) -> Cost:
    """Return Σ weightₖ·(½·zₖᵀ·metric·zₖ + pullₖᵀ·zₖ) for the quantity z."""
    weighted = quantity.matrix.T * weights
    blocks = (weighted @ quantity.matrix)[:, None, :, None] * metric[:, None]
    gradient = (weighted @ (quantity.offset @ metric + pull)).ravel()
    return Cost(blocks.reshape(gradient.size, -1), gradient)
