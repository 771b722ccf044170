"""Training one learner on the feeding task, and counting its rewards."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from rq_learning.envs.feeding import FORWARD, LEFT, RIGHT
from rq_learning.learners.base import Learner
from rq_learning.learners.catalogue import learner_class
from rq_learning.learners.controller import Step
from rq_learning.learners.tabular.tabular_q import TabularQ

FEEDING = "rq_learning/Feeding-v0"
PERIODS = 10
STRAIGHT_ENOUGH = np.radians(27.5)  # the best threshold lies between 25° and 30°


class Entrant(NamedTuple):
    """A learner's label in tables, its `--algorithm` name, and its options."""

    label: str
    algorithm: str
    settings: dict[str, Any]


def feeding_learner(areas: Any, algorithm: str, seed: int, **settings: Any) -> Learner[Any]:
    """Return a learner in its own arena. Its bearings wrap, unless `settings` say otherwise."""
    env: Any = gym.make(FEEDING, areas=areas)
    return learner_class(algorithm)(env, seed=seed, **{"wrap": env.unwrapped.bearings, **settings})


def feeding_run(
    areas: Any, algorithm: str, settings: dict[str, Any], seed: int, period: int
) -> dict[str, Any]:
    """Return the rewards in each of ten periods of training, and the final number of states."""
    model = feeding_learner(areas, algorithm, seed, **settings)
    rewards: list[float] = []

    def count(step: Step) -> None:
        rewards[-1] += step.reward

    for _ in range(PERIODS):
        rewards.append(0)
        model.learn(period, count)
    states = model.grid.size if isinstance(model, TabularQ) else len(model.region_points())
    return {"rewards": rewards, "states": states}


def scripted_run(areas: Any, seed: int, period: int, epsilon: float = 0.1) -> float:
    """Return the rewards in one period of turning to the nearest area and going there."""
    env, rng = gym.make(FEEDING, areas=areas), np.random.default_rng(seed)
    observation, total = env.reset(seed=seed)[0], 0.0
    for _ in range(period):
        bearing = observation[2 * observation[::2].argmin() + 1]
        action = FORWARD if abs(bearing) <= STRAIGHT_ENOUGH else LEFT if bearing > 0 else RIGHT
        if rng.random() < epsilon:
            action = int(rng.integers(3))
        observation, reward, terminated, truncated, _ = env.step(action)
        total += float(reward)
        if terminated or truncated:
            observation = env.reset()[0]
    return total
