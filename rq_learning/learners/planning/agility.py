"""How each feature's target moves and how noisy its sensor is, by the evidence of the last changes.

With many axes J is rough for seconds, and until then the predictor's errors cannot tell. For each
of a few motion models, a constant J is fitted to the changes as that model whitens them. With N
changes of covariance C, the whitened travel X of rank r, and the residual sum of squares R, the
loss is minus twice the log of the restricted likelihood:

    (N − r)·log R + log det C + log det XᵀX
"""

import functools

import numpy as np

from rq_learning.arrays import Floats, Indices
from rq_learning.learners.planning.motion_models import LADDER, change_covariance
from rq_learning.learners.planning.stored import Stored

_LONGEST = 63  # [changes], as many as a whitening looks back on
_NOISIER = 4.0  # than the best feature, from where on a feature counts for less
_URGE = 4.0  # [1 / half ranges]


class Agility(Stored):
    """Until it has judged, all features count alike."""

    stored = ("losses", "noise")

    def __init__(self, features: int) -> None:
        self.losses = np.zeros((features, LADDER.size))
        self.noise = np.ones(features)  # the variance of each sensor

    @property
    def models(self) -> Indices:
        """The best motion model of each feature."""
        return LADDER[self.losses.argmin(axis=1)]

    def judge(self, moves: Floats, changes: Floats, rank: int, step: float, share: float) -> None:
        """Weigh the rows of steps of about that length [s]. The noise moves by that `share`."""
        count = min(len(moves), _LONGEST)
        whiteners = _whiteners(max(round(1000 * step), 1))[:, :count, :count]
        changes = whiteners @ changes[-count:]
        volumes = -2 * np.log(whiteners.diagonal(0, 1, 2)).sum(axis=1)
        if rank:
            moves = whiteners @ moves[-count:]
            grams = moves.swapaxes(1, 2) @ moves + 1e-7 * np.eye(moves.shape[2])
            changes -= moves @ np.linalg.solve(grams, moves.swapaxes(1, 2) @ changes)
            volumes += np.linalg.slogdet(grams)[1]
        logs = np.log((changes**2).sum(axis=1).T / (count - rank) + 1e-12)
        losses = (count - rank) * logs + volumes
        self.losses[:] = losses - losses.min(axis=1, keepdims=True)
        weights = np.exp(-self.losses / 2)
        self.noise **= 1 - share
        self.noise *= np.exp(share * (weights * logs).sum(axis=1) / weights.sum(axis=1))

    def feature_weights(self, errors: Floats | float = 0.0) -> Floats:
        """Return each feature's weight in a plan: 1, unless it is much noisier than the best.

        Following its noise would shake the others, but large `errors` of such features are real.
        """
        weights = np.minimum(_NOISIER * np.sqrt(self.noise.min() / self.noise), 1)
        urge = _URGE * np.linalg.norm(errors * (weights < 0.5))
        return np.minimum(np.hypot(weights, urge), 1)


@functools.lru_cache(maxsize=64)
def _whiteners(milliseconds: int) -> Floats:
    times = np.arange(_LONGEST + 1) * milliseconds / 1000
    return np.linalg.inv(np.linalg.cholesky([change_covariance(each, times) for each in LADDER]))
