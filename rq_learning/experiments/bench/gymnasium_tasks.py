"""The form without `goal`: Pendulum-v1 against SAC, and other tasks with continuous actions."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from rq_learning.errors import InputError
from rq_learning.experiments import report
from rq_learning.experiments.bench.contenders import (
    LABELS,
    OURS,
    Contender,
    deep_available,
    warm_up,
)
from rq_learning.experiments.bench.race import first_passing, times_ours
from rq_learning.experiments.sweep import Sweep
from rq_learning.runs.evaluation import EPISODES, episode_returns

PENDULUM = "Pendulum-v1"
PENDULUM_THRESHOLD = -200
PENDULUM_CHECKPOINTS = (*range(200, 1001, 200), *range(1500, 8001, 500))
SAC_SEEDS = 3
TASK_SEEDS = 5
TASK_EPISODES = 10
TASK_STEPS = (1000, 5000)


class Task(NamedTuple):
    """`reach` bounds each observation to ± that, where the env leaves it unbounded."""

    env_id: str
    reach: tuple[float, ...] = ()


TASKS = (
    Task(PENDULUM),
    Task("MountainCarContinuous-v0"),
    Task("rq_learning/Navigation-v0"),
    Task("InvertedPendulum-v5", (1, 0.25, 3, 4)),
    Task("LunarLanderContinuous-v3"),
    Task("InvertedDoublePendulum-v5", (1, 1, 1, 1, 1, 10, 10, 10, 10)),
    Task("Reacher-v5", (1, 1, 1, 1, 0.2, 0.2, 20, 20, 0.4, 0.4)),
)


def pendulum_run(name: str, seed: int, quick: bool) -> dict[str, Any]:
    """Train until the mean return of 20 unseen episodes reaches the threshold."""
    warm_up(name, PENDULUM)
    contender = Contender(name, PENDULUM, {}, seed)

    def passes() -> bool:
        returns = episode_returns(contender.policy, contender.scoring_env, 1 if quick else EPISODES)
        return bool(returns.mean() >= PENDULUM_THRESHOLD)

    checkpoints = (110,) if quick else PENDULUM_CHECKPOINTS
    return {"name": name, "seed": seed, **first_passing(contender, checkpoints, passes)}


def pendulum(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Steps and CPU to a return of -200 on Pendulum-v1. SAC runs the first 3 seeds."""
    runs = [
        {"name": name, "seed": seed, "quick": quick}
        for seed in seeds
        for name in (OURS, "SAC")
        if name == OURS or (deep_available() and seed in seeds[:SAC_SEEDS])
    ]
    rows = sweep.map(pendulum_run, runs, "pendulum")
    report.write_csv(sweep.folder / "pendulum.csv", rows)
    groups = report.grouped(rows, "name")
    return report.markdown_table(
        [
            {
                "To a return of −200": LABELS.get(name, name),
                "Seeds": len(group),
                "Steps": report.spread([row["steps"] for row in group], 0),
                "CPU [s]": report.spread([row["cpu_seconds"] for row in group], 2),
                "CPU over ours": times_ours(group, groups[(OURS,)]),
            }
            for (name,), group in groups.items()
        ]
    )


def task_run(env_id: str, reach: list[float], seed: int, quick: bool) -> dict[str, Any]:
    """Return the mean returns of random actions and of our policy as it learns."""
    episodes, options = (1, {"max_episode_steps": 20}) if quick else (TASK_EPISODES, {})
    settings = {"bounds": (np.negative(reach), reach)} if reach else {}
    try:
        contender = Contender(OURS, env_id, options, seed, settings)
    except (gym.error.DependencyNotInstalled, InputError) as error:
        return {"task": env_id, "seed": seed, "not run": str(error)}
    env = contender.scoring_env
    env.action_space.seed(seed)
    random: Any = SimpleNamespace(predict=lambda *_, **__: (env.action_space.sample(), None))
    row = {"task": env_id, "seed": seed, "random": episode_returns(random, env, episodes).mean()}
    for steps in (10, 20) if quick else TASK_STEPS:
        policy = contender.train_to(steps).policy
        row[f"{steps:,} steps"] = episode_returns(policy, env, episodes).mean()
    return row | {"cpu_seconds": contender.cpu_seconds}


def tasks(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Returns without `goal` on seven tasks, with the same defaults, on the first 5 seeds."""
    runs = [{**t._asdict(), "seed": s, "quick": quick} for t in TASKS for s in seeds[:TASK_SEEDS]]
    rows = sweep.map(task_run, runs, "tasks")
    report.write_csv(sweep.folder / "tasks.csv", rows)
    table = []
    for (env_id,), group in report.grouped(rows, "task").items():
        line = {"Return": env_id, "Solved at": gym.spec(env_id).reward_threshold}
        if "not run" in group[0]:
            line["Not run"] = group[0]["not run"]
        else:
            line["Random actions"] = report.number(np.median([row["random"] for row in group]))
            for column in (name for name in group[0] if name.endswith(" steps")):
                line[column] = report.spread([row[column] for row in group])
            line["CPU [s]"] = report.number(np.median([row["cpu_seconds"] for row in group]))
        table.append(line)
    return report.markdown_table(table)
