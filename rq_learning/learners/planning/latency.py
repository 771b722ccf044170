"""The camera's latency, chosen by the evidence for each value on a grid.

For each value, a constant Jacobian is fitted to the window's whitened changes. With X for the
travel, N changes and each feature's residual sum of squares R, the log evidence is

    −Σ_features (N·log R + log det(I + prior·XᵀX)) / 2
"""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.stored import Stored

# In shares of the longest latency. The coarse part only serves to tell that a camera is too late.
_GRID = np.append(np.linspace(0, 1, 43), np.linspace(1, 2, 15)[1:])
# The prior variance of J: a tenth of a second at top speed moves a feature by 20 noise widths.
JACOBIAN_PRIOR = 200.0**2
_LIKELY = 1 / 7  # of the longest latency: the mean of its exponential prior
_SLUGGISH = 4.0  # [log odds] against motors that lag, ramp or have play
_SPAN = 1000  # [changes] that the evidence remembers
_EVEN, _CERTAIN = 0.0, 10.0  # [log odds] that the arm moves the features at all


class Latency(Stored):
    """`seconds` runs from the moment of a picture until the positions that come with it."""

    stored = ("evidence", "seconds", "found", "likely", "timing")

    def __init__(self, longest: float, timings: Floats) -> None:
        self.grid = longest * _GRID
        self.evidence = np.zeros((_GRID.size, len(timings)))  # of the windows that have gone by
        self.seconds, self.timing = 0.0, 0
        self._lateness = timings @ [1, 0.2]  # [s] that each adds, for a typical change of command
        self._prior = -_GRID[:, None] / _LIKELY - _SLUGGISH * (np.arange(len(timings)) > 0)
        self.likely = False  # whether the best value beats "the arm does nothing"
        self.found = False  # whether any value has ever beaten it clearly

    @property
    def mean(self) -> float:
        """The latency with what the motors' guessed timing adds to it [s]."""
        return self.seconds + float(self._lateness[self.timing])

    def learn(self, moves: Floats, changes: Floats, fresh: int) -> None:
        """Weigh some whitened changes.

        `moves` is by (change, latency, timing, axis). `fresh` changes are about to leave for good.
        """
        count, moves = len(moves), moves.reshape(len(moves), -1, moves.shape[3]).transpose(1, 2, 0)
        precisions = moves @ moves.swapaxes(1, 2) + np.eye(moves.shape[1]) / JACOBIAN_PRIOR
        cross, total = moves @ changes, (changes**2).sum(axis=0) + 1e-12
        residuals = total - (cross * np.linalg.solve(precisions, cross)).sum(axis=1)
        residuals = np.maximum(residuals, 1e-9 * total)
        complexity = total.size * np.linalg.slogdet(JACOBIAN_PRIOR * precisions)[1]
        evidence = -(count * np.log(residuals / total).sum(axis=1) + complexity) / 2
        evidence = evidence.reshape(_GRID.size, -1)
        prior, past = (each[:, : evidence.shape[1]] for each in (self._prior, self.evidence))
        odds = (evidence + prior).max()
        telling, self.likely = odds > _CERTAIN, bool(self.found or odds > _EVEN)
        # Where the target's motion is all predictable, so is the arm's, and any latency fits.
        if telling or not self.found:
            self._choose(past + evidence + prior)
        if telling:
            self.found = True
            past += fresh * (evidence / count - past / _SPAN)

    def _choose(self, scores: Floats) -> None:
        """Take the top of the parabola through the best value and its neighbours."""
        best, self.timing = divmod(int(scores.argmax()), scores.shape[1])
        middle = min(max(best, 1), _GRID.size - 2)
        before, at, after = scores[middle - 1 : middle + 2, self.timing]
        bend = before - 2 * at + after
        place = middle + (before - after) / (2 * bend) if bend < 0 else best
        self.seconds = float(np.interp(place, np.arange(_GRID.size), self.grid))
