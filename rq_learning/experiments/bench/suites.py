"""The suites by name. Each writes CSV into the sweep's folder and returns Markdown tables."""

from collections.abc import Callable, Sequence

from rq_learning.experiments.bench import (
    accuracy,
    arms,
    bad_poses,
    bump,
    cost,
    curves,
    gymnasium_tasks,
    race,
    rate,
)
from rq_learning.experiments.sweep import Sweep

SUITES: dict[str, Callable[[Sweep, Sequence[int], bool], str]] = {
    "rate": rate.rate,
    "race": race.race,
    "rigs": accuracy.rigs,
    "bump": bump.bump,
    "curves": curves.curves,
    "deep": curves.deep_curves,
    "ablation": accuracy.ablation,
    "pendulum": gymnasium_tasks.pendulum,
    "tasks": gymnasium_tasks.tasks,
    "arms": arms.arms,
    "still": arms.still,
    "roam": arms.roam,
    "pan-tilt": arms.pan_tilt,
    "poses": bad_poses.bad_poses,
    "cost": cost.cost,
}
