"""Exploration: each axis sways at a frequency of its own, for as long as J is uncertain."""

import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.jacobian import LocalJacobian
from rq_learning.learners.planning.layout import Layout

_FASTEST = 3.0  # [Hz], at ten or more steps a second
# Shares of the top speed. More frames a second tell as much from gentler probes.
_SPEED, _FIRST_SPEED, _LEAST_SPEED = 0.8, 0.6, 0.25
_CHIRP, _CHIRP_SPEED = 4.0, 0.5  # [Hz] at which it begins, and its share of the top speed
_CHIRP_WIDTH = 0.7  # of the widest probe, since a plan by a rough J adds to it
_FIRST_SWING, _GROWTH, _SWING = 0.006, 0.02, 0.03  # [half ranges] of the features; growth a second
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
    frequencies = math.tau * _FASTEST / slowed * (1 - 0.75 * np.arange(layout.axes) / layout.axes)
    least = _FIRST_SPEED if first else _LEAST_SPEED
    speeds = layout.top_speeds * min(max(_SPEED * step / 0.1, least), _SPEED)
    sizes = np.minimum(speeds * step / (2 * np.sin(frequencies * step / 2)), layout.widest_probe)
    # The pace wavers, since a steady wave looks the same one period later as it does in time.
    warped = time + _WAVER * slowed * (math.cos(time / slowed * 2) - 1) / 2
    return sizes * np.sin(np.maximum(warped * frequencies, 0))


def chirp(layout: Layout, time: float, step: float, state: Floats, power: Floats) -> Floats:
    """Return the travel of many axes' probes at a time [s], for steps of that length [s].

    Travel x is expected to move the features by √(xᵀ·power·x). The probes fill the ellipsoid
    that this swing and the axes' limits leave, so they are largest in the directions that show
    least. They begin quick and small, which keeps a target near the edge in view, and slow to half
    that pace, which lets them grow.
    """
    # Many frequencies would be too close to tell apart, so pairs share one, in quadrature.
    pair, second = np.divmod(np.arange(layout.columns), 2)
    frequencies = math.tau * min(_CHIRP, 0.3 / step) * (1 - pair / pair[-1] / 2)
    middle, slowing = frequencies.mean(), math.exp(-time)
    phases = frequencies * (time + 1 - slowing) / 2 - second * math.pi / 2
    waves = middle / frequencies * np.sin(np.maximum(phases, 0))
    if layout.basis:  # a wave for each coordinate, and none for a motion that leaves the tool still
        left, _, right = np.linalg.svd(layout.basis.at(state), full_matrices=False)
        waves = left @ right @ waves
    swing = min(_FIRST_SWING + _GROWTH * time, _SWING)
    widest = _CHIRP_SPEED * layout.top_speeds / (middle * (1 + slowing) / 2)
    most = _CHIRP_WIDTH * layout.widest_probe
    widest = np.minimum(widest, most)
    sizes, turn = np.linalg.eigh(power / swing**2 + np.diag(widest**-2.0))
    travel = turn @ (waves @ turn / np.sqrt(sizes))
    return travel / max(np.abs(travel / most).max(), 1)
