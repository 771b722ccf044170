"""The terms of the clusters' outcome models."""

import numpy as np

from rq_learning.arrays import Floats


def regressors(drives: Floats, offsets: Floats) -> Floats:
    """Return (drive, 1) ⊗ (1, offset) along the last axis."""
    one = np.ones((*drives.shape[:-1], 1))
    products = (
        np.concatenate([drives, one], axis=-1)[..., None]
        * np.concatenate([one, offsets], axis=-1)[..., None, :]
    )
    return products.reshape(*drives.shape[:-1], -1)


def centring(states: Floats, inputs: int, size: int) -> Floats:
    """Return the matrices that move regressors from the origin to each of `states`.

    They are `size` square, and leave alone whatever follows the `inputs` blocks of (1, offset).
    """
    *batch, dimensions = states.shape
    shifts = np.tile(np.eye(size), (*batch, 1, 1))
    for start in range(0, inputs * (dimensions + 1), dimensions + 1):
        shifts[..., start + 1 : start + 1 + dimensions, start] = -states
    return shifts
