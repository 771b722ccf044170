"""The first paper's triangular Q model (Fig. 2 to 5) and its update, Eq. 10 and 13 to 15.

Actions are scaled to ±1, so a_max is 1. A triangle is a row of numbers: the action at its peak,
then its height Q_max. The functions take any number of leading axes.
"""

import numpy as np

from rq_learning.arrays import Floats


def peak(triangles: Floats) -> Floats:
    """Return the action at the top of each triangle."""
    return triangles[..., :-1]


def height(triangles: Floats) -> Floats:
    """Return Q_max."""
    return triangles[..., -1]


def slope(triangles: Floats, least_height: float) -> Floats:
    """Return Q_max / 2a_max: the opposite action is worth zero.

    A triangle lower than `least_height` keeps that one's slope, or it would be flat or inverted.
    """
    return np.maximum(height(triangles), least_height) / 2


def q_value(triangles: Floats, actions: Floats, least_height: float) -> Floats:
    """Fig. 2: an action's value falls with its Euclidean distance from the peak."""
    return height(triangles) - slope(triangles, least_height) * _length(actions - peak(triangles))


def blend(triangles: Floats, shares: Floats) -> Floats:
    """Return one triangle for a state: its neighbours' peaks and heights, weighted by effect."""
    return (shares[..., None, :] @ triangles)[..., 0, :]


def best_peak(triangles: Floats, shares: Floats, least_height: float) -> Floats:
    """Eq. 13, for one state: argmax over a of Σ μ_j Q_j(a), sought among the neighbours' peaks."""
    candidates = peak(triangles)
    return candidates[(q_value(triangles, candidates[:, None], least_height) @ shares).argmax()]


def q_change(values: Floats, rewards: Floats, futures: Floats, step_size: float) -> Floats:
    """Eq. 10: dQ = (1 − α)(r + γ max Q − Q), where `futures` is γ max Q and `step_size` 1 − α."""
    return step_size * (rewards + futures - values)


def shifted_peak(
    triangles: Floats, actions: Floats, changes: Floats, least_height: float
) -> Floats:
    """Eq. 14: move the peak by η = 2a_max |dQ| / Q_max, toward the action if dQ > 0, else away."""
    offsets = actions - peak(triangles)
    directions = offsets / np.maximum(_length(offsets), 1e-12)[..., None]
    # No further than a_max, so that one freak reward cannot throw the peak across the range.
    eta = np.maximum(changes / slope(triangles, least_height), -1.0)
    return peak(triangles) + eta[..., None] * directions


def replaced_peak(triangles: Floats, peaks: Floats, actions: Floats, values: Floats) -> Floats:
    """Eq. 15: an action whose updated value tops the triangle takes the place of `peaks`."""
    return np.where((values > height(triangles))[..., None], actions, peaks)


def _length(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...k,...k->...", vectors, vectors))
