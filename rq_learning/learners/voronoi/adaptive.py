"""The paper's further studies: elements without a radius, which move, split and merge."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from rq_learning.arrays import Floats, Indices, NamedArrays
from rq_learning.errors import InputError
from rq_learning.learners.controller import Step
from rq_learning.learners.voronoi.batch import Batch
from rq_learning.learners.voronoi.settings import VoronoiSettings
from rq_learning.learners.voronoi.values import ElementValues
from rq_learning.regions.grid import MAX_VALUES
from rq_learning.regions.voronoi import VoronoiDivision

DEFAULT_BUDGET = 256
MAX_BUDGET = 2000  # all fit in the index's flat list, where moves are cheap
# A batch grows with the number of fits to solve, which keeps the cost of a step flat.
BATCH_PER_ELEMENT = 8
CENTRE_MEMORY = 67, 0.5  # a centre follows the mean of its states, ever more slowly
FIRST_SPLITS, SPLIT_RATE = 2, 0.15  # after t steps, 2 + 0.15 √t splits have fallen due
# A merge must cost less than this share of the worst element's error. Freer merging coarsens the
# states where all goes well, and a good policy then decays.
MERGE_SHARE = 0.005
NOISE_MEMORY = 30_000, 0.3  # steps, plus a share of all steps
NOVELTY = 3.0  # [mean |reward|] bonus for a first visit, a standard deviation from the centre
NOVELTY_EVENTS = 100  # that many events end the bonus
LEAST_EXPLORATION = 0.1  # caps the weight of an action that the policy would hardly have taken
LONGEST_HORIZON = 1000  # [steps]


class _Pace(NamedTuple):
    smallest_batch: int
    doubt: float  # [standard errors] advantages closer than this are tried about equally often
    stiffness: float  # of the advantages' slopes [samples]
    split_evidence: float  # samples for each coefficient of theirs, before an element may split
    reweighted: bool  # whether a step counts inversely to its action's chance


_PATIENT = _Pace(256, 6.0, 30.0, 0.0, True)
# Toward a goal each step tells at once, and random moves lose a target within seconds.
_WITH_GOAL = _Pace(32, 1.0, 10.0, 50.0, False)


@dataclasses.dataclass
class _Totals:
    steps: float = 0
    splits_due: float = 0
    events: float = 0  # steps that ended an episode or had an unusual reward
    reward_size: float = 0  # mean |reward|
    noise: float = 0  # mean squared error of the advantages


class AdaptiveElements:
    """Acts from the nearest element alone, and learns from a batch of steps at a time."""

    def __init__(self, size: int, actions: int, settings: VoronoiSettings) -> None:
        self._settings, self._size, self._actions = settings, size, actions
        self._pace = _WITH_GOAL if settings.goal else _PATIENT
        self._budget = settings.max_elements or DEFAULT_BUDGET
        most = min(MAX_BUDGET, MAX_VALUES // ((actions + 4) * size**2))
        if self._budget > most:
            raise InputError(
                f"with {actions} actions and {size - 1} coordinates, at most {most} elements can "
                f"adapt, not {self._budget}; lower max_elements or levels, or give a radius"
            )
        self._division = VoronoiDivision(size)
        self._values = ElementValues(self._budget, size, actions)
        self._totals = _Totals()
        self._steps: list[tuple[Any, ...]] = []
        self._prepare_batch()

    @property
    def centres(self) -> Floats:
        """The point at the centre of each element."""
        return self._division.centres

    def element(self, point: Floats) -> int | None:
        """Return the nearest element."""
        return self._division.index.nearest(point)

    def preferences(self, point: Floats, rng: np.random.Generator | None) -> Floats:
        """Return A(s, ·); with `rng`, blurred by as much as it is in doubt."""
        element = self._division.index.nearest(point)
        assert element is not None  # the last element is never deleted
        advantages: Floats = self._values.advantage.weights[element].dot(point)
        if rng is not None:
            advantages += rng.gumbel(0.0, self._temperatures.item(element), self._actions)
        return advantages

    def value(self, point: Floats) -> float:
        """Return the greatest of Q(s, ·)."""
        value = self._values.values(np.array([self.element(point)]), point[None])
        return float(value[0] + self.preferences(point, None).max())

    def update(self, point: Floats, action: int, step: Step, next_point: Floats) -> None:
        """Note a step. When the batch is full, learn from it and reshape the elements."""
        self._steps.append(
            (point, action, step.reward, next_point, step.terminated, step.truncated)
        )
        if len(self._steps) >= self._batch_size:
            batch, self._steps = Batch.of(self._steps, self._size), []
            counts = self._learn(batch)
            means = self._values.point_moments(len(counts))[:, -1]
            self._division.move(means, 1 - self._values.kept(counts, CENTRE_MEMORY))
            if self._split_is_due():
                self._totals.splits_due += 1
                self._merge_cheapest()
                self._split_worst()
            self._prepare_batch()

    def arrays(self) -> NamedArrays:
        """Return all that was learned, and the steps that wait for their batch to fill."""
        return {
            "centres": self.centres,
            "point_moments": self._division.moments,
            "totals": np.array(dataclasses.astuple(self._totals), np.float64),
            **{name: table[: len(self.centres)] for name, table in self._values.tables.items()},
            **Batch.of(self._steps, self._size)._asdict(),
        }

    def restore(self, arrays: NamedArrays) -> None:
        """Invert `arrays`."""
        self._division.restore(arrays["centres"], arrays["point_moments"])
        self._steps = list(zip(*(arrays[name] for name in Batch._fields), strict=True))
        for name, blank in self.arrays().items():
            if arrays[name].shape != blank.shape:
                raise ValueError(f"{name} of shape {arrays[name].shape}, not {blank.shape}")
        for name, table in self._values.tables.items():
            table[: len(self.centres)] = arrays[name]
        self._totals = _Totals(*arrays["totals"].tolist())
        self._prepare_batch()

    def _split_is_due(self) -> bool:
        steps, coefficients = self._totals.steps, len(self._division) * self._actions * self._size
        allowed = FIRST_SPLITS + SPLIT_RATE * math.sqrt(steps)
        return (
            self._totals.splits_due < allowed and steps >= self._pace.split_evidence * coefficients
        )

    def _prepare_batch(self) -> None:
        count = len(self._division)
        self._batch_size = max(self._pace.smallest_batch, BATCH_PER_ELEMENT * count)
        # The noise is that of all elements together: one that has met no reward has none of its
        # own, and would be sure of whatever it does.
        errors = np.sqrt(self._totals.noise / (self._values.evidence[:count] + 1))
        self._temperatures = self._pace.doubt * errors + 1e-100

    def _learn(self, batch: Batch) -> Indices:
        """Fit V and A to the batch's λ-returns. Returns each element's number of steps."""
        settings, totals, values = self._settings, self._totals, self._values
        division, size = self._division, len(batch.points)
        elements = division.index.nearest_each(batch.points)
        following = division.index.nearest_each(batch.next_points)
        advantages = values.advantage.predict(elements, batch.points)
        chances = self._chances(advantages, elements, batch.actions)
        usual_reward = float(np.median(batch.rewards))
        if not totals.steps and not batch.terminated.any():
            # Starting V anywhere else would drown the first faint advantages in its drift.
            horizon = 1 / max(1 - settings.gamma, 1 / LONGEST_HORIZON)
            values.value.weights[0, 0, -1] = usual_reward * horizon
        totals.steps += size
        totals.events += np.count_nonzero(batch.terminated | (batch.rewards != usual_reward))
        totals.reward_size += (abs(batch.rewards).mean() - totals.reward_size) * size / totals.steps
        division.measure(batch.points, size / totals.steps)
        counts = np.bincount(elements, minlength=len(division))
        values.age(counts)

        before = values.values(elements, batch.points)
        after = values.values(following, batch.next_points) * ~batch.terminated
        rewards = batch.rewards + self._novelty(batch.next_points, following)
        decay = settings.gamma * settings.trace_decay
        returns = before + batch.traced(rewards + settings.gamma * after - before, decay)
        values.correct_values(division, elements, batch.points, returns - before)

        # Rewards for progress cancel out over a long horizon, and leave A little to go by.
        haste = settings.immediacy * (batch.rewards - usual_reward) * ~batch.terminated
        targets = returns + haste - values.values(elements, batch.points)
        errors = targets - advantages[np.arange(size), batch.actions]
        where = elements, batch.actions
        # Dividing by the chance of the action taken fits every action over the same states, so
        # that what V gets wrong shifts all the planes alike. A few steps cannot bear its variance.
        importance = 1 / chances if self._pace.reweighted else np.ones(size)
        values.correct_advantages(
            division, where, batch.points, errors, importance, self._pace.stiffness
        )
        memory = min(totals.steps, NOISE_MEMORY[0] + NOISE_MEMORY[1] * totals.steps)
        totals.noise += (np.square(errors).mean() - totals.noise) * size / memory
        return counts

    def _chances(self, advantages: Floats, elements: Indices, actions: Indices) -> Floats:
        """Return how likely each action was: ε-greedy on Gumbel noise is ε-greedy on a softmax."""
        gaps = advantages - advantages.max(axis=1, keepdims=True)
        odds = np.exp(gaps / self._temperatures[elements, None])
        softmax = odds[np.arange(len(actions)), actions] / odds.sum(axis=1)
        epsilon = max(self._settings.epsilon, LEAST_EXPLORATION)
        return epsilon / self._actions + (1 - epsilon) * softmax

    def _novelty(self, points: Floats, elements: Indices) -> Floats:
        """Return a bonus for reaching the unknown, which lasts while every step earns the same."""
        size = NOVELTY * self._totals.reward_size * max(1 - self._totals.events / NOVELTY_EVENTS, 0)
        distances = self._division.distances(points, elements)
        return size * distances / np.sqrt(self._values.visits[elements] + 1)

    def _merge_cheapest(self) -> None:
        count = len(self._division)
        if count < 3:
            return
        neighbours = self._division.index.neighbours()
        costs = self._values.merging_costs(self.centres, neighbours)
        element = int(costs.argmin())
        if costs[element] < MERGE_SHARE * self._values.errors[:count].max():
            into = int(neighbours[element])
            self._division.merge(element, into, self._values.merge(element, into, count - 1))

    def _split_worst(self) -> None:
        count = len(self._division)
        if count == self._budget:
            return
        # Until there is an error to go by, the busiest element splits.
        element = int(np.lexsort([self._values.evidence[:count], self._values.errors[:count]])[-1])
        moments = self._values.point_moments(count)[element]
        self._division.split(element, moments - np.outer(moments[-1], moments[-1]))
        self._values.split(element, count)
