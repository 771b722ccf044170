"""`VoronoiQ` with its defaults on other tasks."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from rq_learning.experiments import report
from rq_learning.experiments.sweep import Sweep
from rq_learning.learners.voronoi.voronoi_q import VoronoiQ
from rq_learning.runs.evaluation import (
    EPISODES,
    FIRST_SEED,
    episode_returns,
    play,
    tracking_score,
)
from rq_learning.runs.plots import figures
from rq_learning.tracking.task import TRACKING

CHECKS = 15


class Task(NamedTuple):
    """A score to reach, and how long to train. `reach` bounds each observation to ± that."""

    env_id: str
    target: float
    steps: int
    reach: tuple[float, ...] = ()


TASKS = (
    Task("CartPole-v1", 475, 300_000, (2.4, 3, 0.21, 3.5)),
    Task("MountainCar-v0", -130, 300_000),
    Task("Acrobot-v1", -110, 300_000),
    Task("rq_learning/Navigation-v0", -36, 30_000),  # 1.2 times the shortest path
    Task(TRACKING, -20, 30_000),
)


def control_run(
    env_id: str, reach: list[float], steps: int, episodes: int, seed: int
) -> list[float]:
    """Return the greedy policy's score on unseen episodes, at evenly spaced checks."""
    bounds = (np.negative(reach), reach) if reach else None
    model, env = VoronoiQ(gym.make(env_id), seed=seed, bounds=bounds), gym.make(env_id)
    return [_score(model.learn(steps // CHECKS), env_id, env, episodes) for _ in range(CHECKS)]


def control_tasks(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Three of Gymnasium's classic tasks, navigation and tracking."""
    figure, all_axes = figures.new_figure(1, len(TASKS), (2.6, 2.7))
    rows, table = [], []
    for axes, (env_id, target, steps, reach) in zip(all_axes, TASKS, strict=True):
        steps, episodes = (20 * CHECKS, 1) if quick else (steps, EPISODES)
        task = {"env_id": env_id, "reach": reach, "steps": steps, "episodes": episodes}
        scores = np.array(sweep.map(control_run, [{**task, "seed": s} for s in seeds], env_id))
        checks = np.arange(1, CHECKS + 1) * (steps // CHECKS)
        rows += [
            {"task": env_id, "seed": seed, "steps": at, "score": score}
            for seed, curve in zip(seeds, scores.tolist(), strict=True)
            for at, score in zip(checks.tolist(), curve, strict=True)
        ]
        passed = scores >= target
        name = env_id.split("/")[-1]
        table.append(
            {
                "Task": name,
                "Target": target,
                "Steps": f"{steps:,}",
                "Final score": report.spread(scores[:, -1]),
                "First reached at": report.spread(np.where(passed, checks, math.inf).min(1), 0),
                "Checks passed after a third": f"{passed[:, CHECKS // 3 :].mean():.0%}",
            }
        )
        figures.draw_spread(axes, checks / 1000, scores, name)
        axes.axhline(target, color="black", ls=":", lw=1)
        axes.set(title=name, xlabel="Thousands of steps")
    all_axes[0].set_ylabel("Score of the greedy policy")
    report.write_csv(sweep.folder / "voronoi-control.csv", rows)
    figures.save_figure(figure, sweep.folder / "voronoi-control.png")
    return f'{report.markdown_table(table)}\n\n"never" means not within those steps.'


def _score(model: VoronoiQ, env_id: str, env: gym.Env[Any, Any], episodes: int) -> float:
    """Return the mean return; for tracking, minus the error [mm]; for navigation, minus steps."""
    if env_id == TRACKING:
        return -tracking_score(model, env, episodes).error_mm
    if env_id.startswith("rq_learning/"):
        return -sum(1 for _ in play(model, env, FIRST_SEED))
    return float(episode_returns(model, env, episodes).mean())
