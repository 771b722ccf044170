"""The change detector: a generalised likelihood ratio test for a turned or rescaled camera.

An α-β filter whitens the features' changes, and the effects that the model expected of the arm.
It is agile, so a target that starts to move does not pass for a change. The rival to the model
says that over the last k changes

    residual = effect·T + noise

With R₀ and R₁ for the residual sums of squares without and with T, the log ratio is
k·features·log(R₀ / R₁) / 2. An arm that follows an unforeseen move of the target leaves the
features still, as if T were −I, so R₁ must also be under half of the changes' own squares.
"""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.stored import Stored

_ALPHA, _BETA = 0.9, 0.75
_SPANS = np.array([5, 7, 10, 14, 20, 28, 48, 96])
_LONGEST_SWAYING = 20
_ALARM = 9.0  # [log ratio] beyond what fitting T gains by chance
_TOLERATED = 0.25  # a T that explains less than this share of the effect is ordinary misfit
# Feedback through an imperfect whitening mimics a diagonal T: negative down to this, or positive.
_GAIN_ERROR = 0.45
_LARGEST = 2.5  # residual over effect: half a turn of the camera gives 2
_CONFIDENCE = 2.0  # [standard errors] within which J may differ from the model


class ChangeDetector(Stored):
    """Its signals are the expected effect, the residual, and the axes' travel."""

    stored = ("offset", "rate", "run", "rows", "variances", "count")

    def __init__(self, features: int, axes: int) -> None:
        self.offset, self.rate = np.zeros((2, 2 * features + axes))
        self.run = 0  # changes that have followed each other
        self.rows = np.zeros((_SPANS[-1], 2 * features))  # newest first
        self.variances = np.zeros((_SPANS[-1], features))  # that J's covariance adds to residuals
        self.count = 0

    def interrupt(self) -> None:
        """Note that the next change does not follow from the last."""
        self.run = 0

    def start(self) -> None:
        """Note a first reading. Under a turned camera the target may leave within two changes."""
        self.run, self.offset[:], self.rate[:] = 1, 0, 0

    def forget(self) -> None:
        """Drop the rows, since the model has begun again."""
        self.count = 0

    def add(self, signals: Floats, duration: float, covariances: Floats, novelty: float) -> None:
        """Take in the signals' changes over `duration` [s].

        J has a covariance for each feature, and far from what is known a further relative error.
        """
        self.run += 1
        if self.run == 1:
            self.offset[:], self.rate[:] = 0, signals / duration
            return
        innovations = signals + self.offset - self.rate * duration
        self.offset[:] = (1 - _ALPHA) * innovations
        self.rate += _BETA * innovations / duration
        self.rows[1:], self.variances[1:] = self.rows[:-1], self.variances[:-1]
        self.rows[0], travel = innovations[: self.rows.shape[1]], innovations[self.rows.shape[1] :]
        effects = innovations[: self.variances.shape[1]]
        self.variances[0] = travel @ covariances @ travel + (novelty * effects) ** 2
        self.count = min(self.count + 1, len(self.rows))

    def changes_since_change(self, swaying: bool) -> int:
        """Return how many of the newest changes show another system than the model, or else 0.

        The filter does not whiten a `swaying` target, which over a long span mimics a change.
        """
        features, longest = self.variances.shape[1], _LONGEST_SWAYING if swaying else self.count
        spans = _SPANS[(min(self.count, longest) >= _SPANS) & (2 * features < _SPANS)]
        if not spans.size:
            return 0
        noise = np.abs(self.rows[: self.count, features:]).mean(axis=0) ** 2 * np.pi / 2 + 1e-12
        rows = self.rows[: self.count] / np.sqrt(np.append(noise, noise))
        # No single frame may decide it.
        weights = 1 / np.maximum((rows**2).mean(axis=1) / 9, 1)
        within = (np.arange(self.count) < spans[:, None]) * weights
        moments = within[:, None] * rows.T @ rows
        gram, cross = moments[:, :features, :features], moments[:, :features, features:]
        explained = (cross * np.linalg.solve(gram + np.eye(features) / 4, cross)).sum(axis=(1, 2))
        total, effect, shared = (
            each.trace(axis1=1, axis2=2) for each in (moments[:, features:, features:], gram, cross)
        )
        powers, along = (each.diagonal(axis1=1, axis2=2) for each in (gram, cross))
        gains = np.maximum(along / (powers + 1e-9), -_GAIN_ERROR)
        null = np.maximum(total + (gains * (gains * powers - 2 * along)).sum(axis=1), 1e-9)
        rival = np.maximum(total - explained, 1e-9)
        # Where a few rows dwarf the rest, as after a rest, only those few count.
        sizes = within * (rows**2).sum(axis=1)
        counts = (1 + 2 / features) * sizes.sum(axis=1) ** 2 / ((sizes**2).sum(axis=1) + 1e-30)
        ratios = (
            np.maximum(np.minimum(counts, spans) - features, 0)
            * features
            / 2
            * np.log(null / rival)
        )
        uncertain = within @ self.variances[: self.count] @ (1 / noise)
        ratios *= effect > total / _LARGEST**2
        ratios *= rival < (total + 2 * shared + effect) / 2
        ratios *= null - rival > _TOLERATED**2 * effect + _CONFIDENCE**2 * uncertain
        return int(spans[ratios.argmax()]) if ratios.max() > _ALARM + features**2 else 0
