"""One learner on one task with one seed: the runs behind the first paper's experiments."""

import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from rq_learning.envs.navigation import NavigationSettings
from rq_learning.experiments.region_paper.variants import make_learner
from rq_learning.learners.base import Learner
from rq_learning.learners.controller import Step
from rq_learning.runs.evaluation import FIRST_SEED, play, tracking_score
from rq_learning.tracking.task import TRACKING

NAVIGATION = "rq_learning/Navigation-v0"
EPISODE_STEPS = 300
SLACK = 1.2  # a good path takes at most this many times the fewest steps
HELD_EPISODES = 50  # converged means a good greedy path after this many episodes in a row
LEAST_DRAWN_DISTANCE = 40.0


def drawn_task(seed: int, move_limit: str) -> dict[str, Any]:
    """Return navigation settings with a start and a goal anywhere in the field."""
    rng = np.random.default_rng([seed, move_limit == "length"])
    while True:
        start, goal = rng.uniform(0, NavigationSettings.size, (2, 2)).tolist()
        if math.dist(start, goal) >= LEAST_DRAWN_DISTANCE:
            return {"start": start, "goal": goal, "move_limit": move_limit}


def learn_episode(learner: Learner[Any]) -> int:
    """Learn to the end of the episode, and return the number of steps that it took."""

    def goes_on(step: Step) -> bool:
        return not (step.terminated or step.truncated)

    before = learner.num_timesteps
    return learner.learn(EPISODE_STEPS, goes_on).num_timesteps - before


def navigation_run(variant: str, task: dict[str, Any], seed: int, deadline: int) -> dict[str, Any]:
    """Learn for `deadline` episodes, and on until it is clear whether the learner has converged.

    `converged` is the first episode of a long enough series of good greedy paths, or infinity if
    none begins by the deadline. `relapses` counts the bad paths after that series.
    """
    settings = NavigationSettings.from_mapping(task)
    learner = make_learner(variant, gym.make(NAVIGATION, **task), seed, settings.goal)
    trial = gym.make(NAVIGATION, max_episode_steps=int(SLACK * settings.fewest_steps()), **task)
    steps: list[int] = []
    converged, first_good, relapses = math.inf, 1, 0
    while len(steps) < deadline + HELD_EPISODES and min(converged, first_good) <= deadline:
        steps.append(learn_episode(learner))
        *_, (_, _, arrived, _) = play(learner, trial, seed)
        if not arrived:
            first_good = len(steps) + 1
            relapses += converged < math.inf
        elif len(steps) - first_good + 1 == HELD_EPISODES:
            converged = min(converged, first_good)
    return {
        "converged": converged,
        "relapses": relapses,
        "vertices": _vertex_count(learner),
        "steps": steps,
    }


def tracking_run(
    variant: str, rig: dict[str, Any], seed: int, marks: Sequence[int], episodes: int
) -> dict[str, Any]:
    """Return the greedy policy's `scores` over `episodes`, after each number of steps in `marks`.

    `trail` holds the target's and the tip's positions in one episode at the end.
    """
    learner = make_learner(variant, gym.make(TRACKING, **rig), seed)
    trial = gym.make(TRACKING, **rig)
    scores = []
    for mark in marks:
        learner.learn(mark - learner.num_timesteps)
        score = tracking_score(learner, trial, episodes)
        scores.append({"steps": mark, **score._asdict(), "vertices": _vertex_count(learner)})
    world: Any = trial.unwrapped
    trail = [
        (world.scene.target.position, world.scene.tip) for _ in play(learner, trial, FIRST_SEED)
    ]
    return {"scores": scores, "trail": trail}


def _vertex_count(learner: Learner[Any]) -> int:
    """Count the distinct points that hold values: a table's are its visited cells."""
    regions = learner.region_points()
    return len(np.unique(np.concatenate(regions).round(9), axis=0)) if regions else 0
