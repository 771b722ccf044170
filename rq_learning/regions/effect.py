"""The effect function: how much a neighbouring state has to say about the current one."""

import numpy as np

from rq_learning.arrays import Floats


def effect(squared_distances: Floats, decay: float) -> Floats:
    """Eq. 12: μ = exp(−λ·d²), where `decay` is λ."""
    return np.exp(-decay * squared_distances)


def effect_shares(squared_distances: Floats, decay: float) -> Floats:
    """Return μ / Σμ along the last axis. Far from every neighbour, the nearest takes it all."""
    # The common factor cancels, and taking it out first keeps the sum from underflowing.
    effects = effect(squared_distances - squared_distances.min(axis=-1, keepdims=True), decay)
    return effects / effects.sum(axis=-1, keepdims=True)
