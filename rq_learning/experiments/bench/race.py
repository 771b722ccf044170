"""The race to 10 mm: steps, CPU time and lost targets."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from rq_learning.experiments import report
from rq_learning.experiments.bench import servo_tuning
from rq_learning.experiments.bench.contenders import (
    DEEP,
    LABELS,
    OURS,
    Contender,
    deep_available,
    warm_up,
)
from rq_learning.experiments.bench.rigs import NOMINAL, RANDOM, Options, rig_options
from rq_learning.experiments.sweep import Sweep
from rq_learning.runs.evaluation import EPISODES, tracks_within
from rq_learning.tracking.task import TRACKING

THRESHOLD_MM = 10
DEEP_SEEDS = 10
MOST_STEPS = {OURS: 1000, "servo-rls": 1000, "TD3": 1000, "SAC": 2000, "PPO": 10_000}


def first_passing(
    contender: Contender, checkpoints: Iterable[int], passes: Callable[[], bool]
) -> dict[str, float]:
    """Train until a checkpoint passes. Return its steps and CPU time, or infinity if none does."""
    for checkpoint in checkpoints:
        if checkpoint > contender.env.steps:
            contender.train_to(checkpoint)
            if passes():
                return {"steps": contender.env.steps, "cpu_seconds": contender.cpu_seconds}
    return {"steps": math.inf, "cpu_seconds": math.inf}


def times_ours(rows: Sequence[report.Row], ours: Sequence[report.Row]) -> str:
    """Return the ratio of two sets of runs' median CPU times."""
    theirs, own = (float(np.median([row["cpu_seconds"] for row in each])) for each in (rows, ours))
    return f"{theirs / own:,.1f}×" if math.isfinite(theirs + own) else ""


def race_run(name: str, rig: str, seed: int, settings: Options, quick: bool) -> dict[str, Any]:
    """Score at checkpoints 15% apart, and stop at the first within the threshold."""
    warm_up(name, TRACKING)
    contender = Contender(name, TRACKING, rig_options(rig, seed), seed, settings)
    most = 30 if quick else MOST_STEPS[DEEP[name].algorithm if name in DEEP else name]
    checkpoints = [round(1.15**power) for power in range(int(math.log(most, 1.15)) + 1)]
    reached = first_passing(
        contender,
        [*checkpoints, most],
        lambda: tracks_within(
            contender.policy, contender.scoring_env, THRESHOLD_MM, 1 if quick else EPISODES
        ),
    )
    return {"name": name, "rig": rig, "seed": seed, **reached, "lost": contender.env.terminations}


def race(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Steps, CPU and lost targets until the error is 10 mm. Deep learners run 10 seeds."""
    (servo,) = servo_tuning.tuned(sweep, "servo-rls", [{}], quick)
    # Seed by seed, so that a change in the machine's load falls on all alike.
    runs = [
        {"name": name, "rig": rig, "seed": seed, "settings": settings, "quick": quick}
        for seed in seeds
        for name, rig, settings in (
            (OURS, NOMINAL, {}),
            (OURS, RANDOM, {}),
            ("servo-rls", NOMINAL, servo),
            *((name, NOMINAL, {}) for name in DEEP if deep_available()),
        )
        if name not in DEEP or seed in seeds[:DEEP_SEEDS]
        # With late commands, 10 mm is about the least error that any policy has.
        if not rig_options(rig, seed).get("command_delay")
    ]
    rows = sweep.map(race_run, runs, "race")
    report.write_csv(sweep.folder / "race.csv", rows)
    groups = report.grouped(rows, "name", "rig")
    return report.markdown_table(
        [
            {
                "To 10 mm": LABELS.get(name, name) + (", random rigs" if rig == RANDOM else ""),
                "Seeds": len(group),
                "Steps": report.spread([row["steps"] for row in group], 0),
                "CPU [ms]": report.spread([1000 * row["cpu_seconds"] for row in group], 0),
                "CPU over ours": times_ours(group, groups[OURS, NOMINAL]),
                "Targets lost": report.spread([row["lost"] for row in group], 0),
            }
            for (name, rig), group in groups.items()
        ]
    )
