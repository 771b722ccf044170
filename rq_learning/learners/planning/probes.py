"""Exploration: each axis sways at a frequency of its own, for as long as J is uncertain."""

import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.jacobian import LocalJacobian
from rq_learning.learners.planning.layout import Layout

_FASTEST = 3.0  # [Hz], at ten or more steps a second
# Shares of the top speed. More frames a second tell as much from gentler probes.
_SPEED, _FIRST_SPEED, _LEAST_SPEED = 0.8, 0.6, 0.25
# Many probes add up, so they begin at this share, and grow by this much a second.
_FIRST_SHARE, _GROWTH = 0.3, 1.0
_SWING = 0.04  # [half ranges] of the features
_WAVER = 0.3  # of the frequencies
_KNOWN, _UNKNOWN = 0.1, 0.3  # relative errors of J at which probes end, and are at full size


def relative_error(local: LocalJacobian) -> float:
    """Return the standard error of the move that J prescribes, over the move's size.

    It is the root of trace(ΔJᵀ·ΔJ·(JᵀJ)⁺), with each feature in its own standard errors.
    """
    variances = np.trace(local.covariances, axis1=1, axis2=2)
    sizes = np.linalg.svd(local.value / np.sqrt(variances), compute_uv=False)
    return math.sqrt(variances.size / len(local.value) * (1 / (sizes**2 + 1e-12)).sum())


def strength(local: LocalJacobian) -> float:
    """Return the share of their full size that probes have."""
    return min(max((relative_error(local) - _KNOWN) / (_UNKNOWN - _KNOWN), 0), 1)


def sway(layout: Layout, time: float, step: float, first: bool) -> Floats:
    """Return the probes' travel at a time [s], for steps of that length [s].

    The `first` probes, before any effect has been seen, are the boldest.
    """
    slowed = max(step / 0.1, 1)
    # Many frequencies would be too close to tell apart, so then pairs share one, in quadrature.
    many = layout.many_axes
    pair, second = np.divmod(np.arange(layout.axes), 1 + many)
    frequencies = math.tau * _FASTEST / slowed * (1 - 0.75 * pair / (pair[-1] + 1))
    least = _FIRST_SPEED if first or many else _LEAST_SPEED
    speeds = layout.top_speeds * min(max(_SPEED * step / 0.1, least), _SPEED)
    sizes = np.minimum(speeds * step / (2 * np.sin(frequencies * step / 2)), layout.widest_probe)
    # The pace wavers, since a steady wave looks the same one period later as it does in time.
    warped = time + _WAVER * slowed * (math.cos(time / slowed * 2) - 1) / 2
    if many:
        sizes *= min(_FIRST_SHARE + _GROWTH * time, 1)
    return sizes * np.sin(np.maximum(warped * frequencies - second * math.pi / 2, 0))


def softened(travel: Floats, jacobian: Floats, layout: Layout) -> Floats:
    """Shrink the parts of a probe that swing the features far, since less would tell as much."""
    turn, sizes, _ = np.linalg.svd(jacobian, full_matrices=False)
    swings = sizes * layout.widest_probe.min() / _SWING
    softer = travel - turn @ (travel @ turn * (1 - 1 / np.hypot(1, swings)))
    return softer / max(np.abs(softer / layout.widest_probe).max(), 1)
