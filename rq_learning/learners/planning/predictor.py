"""The predictor: a Kalman filter for each motion model and feature, blended by recent errors.

    feature = p + noise,    p moves as the model says, plus by what the arm is known to have done
    loss ← discount·loss + innovation² / variance,    weight ∝ exp(−loss / 2)

No model's loss trails the best by more than a fixed amount, so a few frames can bring any back.
"""

from typing import NamedTuple

import numpy as np

from rq_learning.arrays import Floats, Indices
from rq_learning.learners.planning import motion_models

_DISCOUNT, _LONGEST_LEAD = 0.997, 64.0  # one innovation of eight standard deviations undoes a lead
_FIRST_LEAD = _LONGEST_LEAD / 3
_WINDOW_DISCOUNT, _FAILURE = 0.97, 32.0
_VARIANCE_RATES = np.array([[0.03], [0.15]])
_LEAST_VARIANCE = 1e-8  # [half ranges²] for sensors without noise
# [standard deviations] at which a filter starts afresh, and at which a reading is not believed.
_DIVERGED, _OUTLIER = 4.0, 8.0
_MOST_LEADERS = 3  # each costs a whitening
_TIE = 12.0  # a model whose loss is this near to the best is as good
_REST_LEAD = 2.0  # of the best models over the resting one, up to which noise explains it
_NEGLIGIBLE = 1e-4  # weight


class Predictor(NamedTuple):
    """Works in place on arrays that an episode's memory holds."""

    means: Floats  # by (3, feature, model)
    covariances: Floats  # by (3, 3, feature, model)
    losses: Floats  # by (feature, model)
    window_losses: Floats  # over the last second or two, and with no limit on a lead
    variances: Floats  # of the blend's innovations, by (slow or quick mean, feature)

    @property
    def weights(self) -> Floats:
        """The share of each model, by (feature, model)."""
        weights = np.exp(-0.5 * self.losses)
        return weights / weights.sum(axis=1, keepdims=True)

    def leaders(self) -> Indices:
        """Return for each feature a model that suits the last frames, shared where possible."""
        losses = self.losses + self.window_losses
        losses -= losses.min(axis=1, keepdims=True)
        chosen, waiting = np.zeros(len(losses), np.intp), np.ones(len(losses), bool)
        for _ in range(_MOST_LEADERS):
            chosen[waiting] = model = (waiting @ np.minimum(losses, _LONGEST_LEAD)).argmin()
            waiting &= losses[:, model] > _TIE
            if not waiting.any():
                break
        return chosen

    def reset_losses(self, step: float) -> None:
        """Go back to the losses of a target that is not yet known. `step` is in seconds."""
        self.losses[:], self.window_losses[:] = first_losses(step), 0

    def rank(self, models: Indices, losses: Floats) -> None:
        """Take some models' losses, by (feature, model), from elsewhere. The others trail."""
        self.losses[:], self.window_losses[:] = _FIRST_LEAD, 0
        self.losses[:, models] = np.minimum(losses, _FIRST_LEAD)

    def start(self, features: Floats) -> None:
        """Begin at a first reading."""
        self.means[:], self.means[0] = 0, features[:, None]
        self.covariances[:] = np.eye(3)[..., None, None] * motion_models.VAGUE[:, None]
        self.covariances[0, 0] = 1

    def advance(self, duration: float, own_motion: Floats) -> None:
        """Let time pass [s], in which the arm moved the features by `own_motion`."""
        forward, noise, _ = motion_models.transition(duration)
        self.means[:] = np.einsum("ijm,jfm->ifm", forward, self.means)
        self.means[0] += own_motion[:, None]
        half = np.einsum("ijm,jkfm->ikfm", forward, self.covariances)
        self.covariances[:] = np.einsum("ljm,ijfm->ilfm", forward, half) + noise[:, :, None]

    def blur(self, variances: Floats) -> None:
        """Allow for an error in the arm's own motion, so that it does not pass for the target's."""
        self.covariances[0, 0] += (variances / self.variances[0])[:, None]

    def correct(
        self, features: Floats, duration: float, extra_variance: Floats, scored: bool
    ) -> bool:
        """Take in a reading and return True, unless it is too far off to be of the target.

        `duration` [s] has passed since the last frame. `extra_variance` may add to the usual
        one. If `scored`, the reading also tells how good each model is.
        """
        innovations, weights = features[:, None] - self.means[0], self.weights
        squares, covariances, variances = innovations**2, self.covariances, self.variances
        blended = (weights * innovations).sum(axis=1) ** 2
        if (blended > _OUTLIER**2 * (variances[0] + extra_variance)).any():
            return False
        # A frame that surprises every model counts like an ordinary one, as with heavy tails.
        squares /= np.maximum(variances[0], squares.min(axis=1) / 2)[:, None]
        spreads = covariances[0, 0] + 1
        unsure = np.maximum(spreads / (weights * spreads).sum(axis=1, keepdims=True), 1)
        vague = motion_models.transition(duration)[2][:, :, None]
        diverged = squares > _DIVERGED**2 * unsure
        covariances += diverged * vague
        gains = covariances[0] / (covariances[0, 0] + 1)
        self.means[:] += gains * innovations
        covariances -= gains[:, None] * covariances[0]
        if scored:
            # A filter that had to start afresh soon predicts well, but its model has failed.
            squares += _FAILURE * diverged
            losses = _DISCOUNT * self.losses + squares
            self.losses[:] = np.minimum(losses - losses.min(axis=1, keepdims=True), _LONGEST_LEAD)
            self.window_losses[:] = _WINDOW_DISCOUNT * self.window_losses + squares
        capped = np.minimum(blended, _DIVERGED**2 * variances[0]) + _LEAST_VARIANCE
        variances += _VARIANCE_RATES * (capped - variances)
        # When the target comes to rest, the slow mean must not take long to follow.
        variances[0] = np.minimum(variances[0], 4 * variances[1])
        return True

    def forecast(self, durations: Floats) -> Floats:
        """Return the features that long after the newest frame if the arm had stopped there."""
        weights, rest = self.weights, self._rest_share()
        if rest:
            weights *= 1 - rest
            weights[:, motion_models.RESTING] += rest
        models = np.flatnonzero(weights.max(axis=0) > _NEGLIGIBLE)
        weights = weights[:, models]
        states = self.means[..., models] * (weights / weights.sum(axis=1, keepdims=True))
        return motion_models.forecast(models, states, durations)

    def _rest_share(self) -> float:
        """Return how surely the whole target rests, if it has more features than a centre.

        Alone, a noisy feature such as the tilt often takes a run of noise for motion.
        """
        losses = self.window_losses
        if len(losses) <= 2:
            return 0.0
        lead = float((losses[:, motion_models.RESTING] - losses.min(axis=1)).mean())
        return min(max(2 - lead / _REST_LEAD, 0), 1)


def first_losses(step: float) -> Floats:
    """Return each model's loss before anything is known: the agile filters lead."""
    losses = np.minimum(2 * motion_models.agility_gaps(step), _FIRST_LEAD)
    return losses - losses.min()
