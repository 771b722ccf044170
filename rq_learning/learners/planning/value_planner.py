"""`PlanningClusterQ` without a goal: learn the rewards too, and keep values at the vertices."""

import itertools
import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.controller import Step
from rq_learning.learners.planning.model_clusters import ModelClusters
from rq_learning.learners.planning.options import PlanningSettings
from rq_learning.learners.planning.outcome_models import OutcomeModels
from rq_learning.learners.planning.stored import Stored
from rq_learning.learners.planning.vertex_values import Journey, VertexValues

# Clusters start with this reach, which grows until those that there is room for cover the visits.
_FIRST_RADIUS, _RADIUS_GROWTH = 0.15, 1.05
# They cover the visits when at most this share of the last hundred steps is out of their reach.
_UNCOVERED = 0.1
# A look-ahead holds an action until it has made this share of a radius of difference: over
# shorter moves the values blur.
_STRIDE, _LONGEST_HOLD = 0.6, 6
# What a step's length beyond the known states costs, or earns while exploring, in spreads of the
# reward. The bonus has halved when the nearest cluster has seen `_FAMILIAR` steps.
_TOLL, _BONUS, _FAMILIAR = 2.0, 15.0, 30.0
# Each stage of a look-ahead is less certain than the one before, and counts this much.
_CONFIDENCE = 0.6
_NOISE, _NOISY_STEPS = 0.5, 200
_LONGEST_SWEEP_GAP = 100  # [steps]


def trial_actions(limits: Floats, levels: int) -> Floats:
    """Return a grid of actions, or for many actions a cross with its two diagonal ends."""
    size = limits.shape[1]
    if size <= 3:
        shares = np.array(list(itertools.product(np.linspace(-1, 1, levels), repeat=size)))
    else:
        arms = np.vstack([np.eye(size), np.ones(size)])
        shares = np.vstack([np.zeros(size), arms, -arms])
    # The gentlest come first, so that they win a tie.
    shares = shares[np.abs(shares).sum(axis=1).argsort(kind="stable")]
    return np.abs(shares) * np.where(shares < 0, limits[0], limits[1])


class ValuePlanner(Stored):
    """Works on scaled values: the resting action is 0, and half a range is 1."""

    stored = ("clusters", "models", "vertices", "radius", "hold", "uncovered")

    def __init__(self, settings: PlanningSettings, bounds: Floats, limits: Floats) -> None:
        dimensions, actions = bounds.shape[1], limits.shape[1]
        self._settings = settings
        self.metric = np.ones(dimensions)
        self.models = OutcomeModels(dimensions, actions, settings)
        self.clusters = ModelClusters(dimensions, settings.cluster_limit, self.models.row_size)
        capacity = self.clusters.hulls.capacity
        self.vertices = VertexValues(capacity, bounds, self.models, settings.discount)
        self.radius, self.hold, self.uncovered = _FIRST_RADIUS, 1, 0.0
        self._coarse = trial_actions(limits, 3)
        self._fine = trial_actions(limits, {1: 9, 2: 5}.get(actions, 3))
        self._extremes = np.vstack([limits, np.zeros(actions)])

    def choose(self, state: Floats, rng: np.random.Generator | None) -> Floats:
        """Return the best action; if given `rng`, by the curious values and with noise."""
        exploration = 0 if rng is None else self._settings.exploration
        action = self._fine[self._action_values(state)[:, int(exploration > 0)].argmax()]
        if rng is None:
            return action
        noise = exploration * _NOISE / math.sqrt(1 + self.models.count / _NOISY_STEPS)
        return action + rng.normal(0, noise, action.size)

    def value(self, state: Floats) -> float:
        """Return the discounted sum of rewards that the vertices expect."""
        return float(self.vertices.at(state[None])[0, 0])

    def update(self, step: Step) -> None:
        """Learn from a scaled step."""
        row, surprise = self.models.examine(step, self.vertices.nearest(step.observation))
        missed = not self.clusters.within_reach(step.observation, self.radius).any()
        self.uncovered += 0.01 * (missed - self.uncovered)
        self.clusters.add(step.observation, row, surprise, self.radius)
        count = self.models.count
        if count % min(10 * (1 + count // 100), _LONGEST_SWEEP_GAP) == 0:
            self._replan()

    def _action_values(self, state: Floats) -> Floats:
        """Return both values of each trial action, looking up to two held actions ahead."""
        journey = Journey.starting_at(state[None])
        for actions in (self._fine, self._coarse)[: self._settings.horizon]:
            journey = self.vertices.travel(journey, actions, self.hold)
            journey = journey._replace(discounts=_CONFIDENCE * journey.discounts)
        onward = journey.discounts[:, None] * self.vertices.at(journey.states)
        return (journey.rewards[:, None] + onward).reshape(len(self._fine), -1, 2).max(axis=1)

    def _replan(self) -> None:
        hulls = self.clusters.hulls
        if hulls.full and self.uncovered > _UNCOVERED:
            self.radius *= _RADIUS_GROWTH
        self.models.fit(self.clusters, self.radius)
        rows = np.flatnonzero(hulls.owners >= 0)
        points, owners = hulls.points[rows], hulls.owners[rows]
        moves, rewards, endings = self.models.outcomes(
            np.tile(owners, 3), np.tile(points, (3, 1)), self._extremes.repeat(rows.size, axis=0)
        )
        lowest, highest, _ = moves.reshape(3, rows.size, -1)
        difference = float(np.median(np.linalg.norm(highest - lowest, axis=1))) / 2
        self.hold = min(max(round(_STRIDE * self.radius / (difference + 1e-9)), 1), _LONGEST_HOLD)
        usual = rewards[endings == endings.min()]
        spread = max(float(usual.std()), 0.01 * abs(float(usual.mean()))) or 1.0
        rate = spread / (float(np.linalg.norm([lowest, highest], axis=2).mean()) + 1e-9)
        bonuses = _BONUS / (1 + self.clusters.counts[owners] / _FAMILIAR)
        frontier = rate * np.column_stack([np.full(rows.size, -_TOLL), bonuses])
        self.vertices.move_to(points, owners, frontier)
        self.vertices.iterate(self._coarse, self.hold)
