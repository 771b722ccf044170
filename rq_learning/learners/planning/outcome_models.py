"""Each cluster's model of what an action brings: a move, a reward, and perhaps an ending."""

import numpy as np

from rq_learning.arrays import Floats, Indices
from rq_learning.learners.controller import Step
from rq_learning.learners.planning.model_clusters import ModelClusters
from rq_learning.learners.planning.options import PlanningSettings
from rq_learning.learners.planning.regression import centring, regressors
from rq_learning.learners.planning.stored import Stored

# How many steps' worth the fit over all data counts in a cluster's, for each kind of term.
_LEVEL, _SLOPE, _GAIN, _GAIN_SLOPE, _PRODUCT = 0.01, 0.03, 0.5, 1.0, 2.0
_WIDTH = 0.5  # the effect function's range, in cluster radii
# A fitted chance of ending this near to 0 or 1 is taken as certain.
_CERTAIN = 0.1


class OutcomeModels(Stored):
    """(Δstate, reward, whether it ends) = Wᵀ·terms(state, action), with one W for each cluster.

    The reward of an episode's last step is a separate prize, so it does not smear over the rest.
    """

    stored = ("weights", "prizes", "errors", "count")

    def __init__(self, dimensions: int, actions: int, settings: PlanningSettings) -> None:
        self._settings, self._shape = settings, (actions + 1, dimensions + 1)
        self._pairs = np.triu_indices(actions)
        self._size = (actions + 1) * (dimensions + 1) + self._pairs[0].size
        self.row_size = self._size + dimensions + 3
        self.weights = np.zeros((settings.cluster_limit, self._size, dimensions + 2))
        self.prizes = np.zeros(settings.cluster_limit)
        self.errors = np.zeros(dimensions + 1)  # running mean square, of Δstate and reward
        self.count = 0

    def outcomes(
        self, clusters: Indices, states: Floats, actions: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Return each row's Δstate, expected reward and chance of ending, by its cluster."""
        fitted = (self._terms(states, actions)[:, None] @ self.weights[clusters])[:, 0]
        ending = np.minimum(np.maximum(fitted[:, -1] - _CERTAIN, 0) / (1 - 2 * _CERTAIN), 1)
        rewards = fitted[:, -2] + ending * (self.prizes[clusters] - fitted[:, -2])
        return fitted[:, :-2], rewards, ending

    def examine(self, step: Step, cluster: Indices) -> tuple[Floats, float]:
        """Return a step's row for the clusters' statistics, and how it surprises that cluster."""
        terms = self._terms(step.observation, step.action)
        predicted = terms @ self.weights[cluster, :, :-1]
        reward = predicted[-1] if step.terminated else step.reward
        outcome = np.append(step.next_observation - step.observation, reward)
        squares, self.count = (outcome - predicted) ** 2, self.count + 1
        self.errors += max(1 / self.count, 0.01) * (squares - self.errors)
        row = np.concatenate([terms, outcome, [step.terminated, step.terminated * step.reward]])
        return row, float((squares / (self.errors + 1e-30)).mean())

    def fit(self, clusters: ModelClusters, radius: float) -> None:
        """Fit all data, then each cluster's neighbourhood, shrunk toward the first fit."""
        size, count = self._size, len(clusters.hulls)
        held = np.full(self._shape, _GAIN_SLOPE * radius**2)
        held[:, 0], held[-1], held[-1, 0] = _GAIN, _SLOPE * radius**2, _LEVEL
        if not self._settings.slopes:
            held[:, 1:] = 1e9
        precision = np.diag(np.append(held, np.full(self._pairs[0].size, _PRODUCT)))
        total = clusters.moments.sum(axis=0)
        shared = np.linalg.solve(total[:size, :size] + precision, total[:size, size:-1])
        prize = total[-2, -1] / (total[-2, -2] + 1e-9)
        self.weights[:], self.prizes[:] = shared, prize
        if self._settings.local_models:
            centres = clusters.centres[:count]
            moments = clusters.blend(centres, _WIDTH * radius)
            gram, cross = moments[:, :size, :size], moments[:, :size, size:-1]
            uncentring = centring(-centres, self._shape[0], size)
            prior = uncentring @ precision @ uncentring.transpose(0, 2, 1)
            self.weights[:count] += np.linalg.solve(gram + prior, cross - gram @ shared)
            endings, prizes = moments[:, -2, -2], moments[:, -2, -1]
            self.prizes[:count] = (prizes + _LEVEL * prize) / (endings + _LEVEL)

    def _terms(self, states: Floats, actions: Floats) -> Floats:
        """Return the regressors, and the actions' products so that a reward can have a peak."""
        products = actions[..., self._pairs[0]] * actions[..., self._pairs[1]]
        return np.concatenate([regressors(actions, states), products], axis=-1)
