"""Tracking as `track --fast` does it: one unbroken run, with the search and the guard's limits.

The ROS nodes' own tracker and governor drive a kinematic arm, so no frame is rendered or sent.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from rq_learning.arrays import Floats
from rq_learning.experiments import report
from rq_learning.experiments.sweep import Sweep
from rq_learning.graph.parameters import GuardSettings, LearnerSettings
from rq_learning.learners.catalogue import create
from rq_learning.runs.evaluation import EPISODES, tracking_score
from rq_learning.safety.governor import Governor
from rq_learning.sim.backend import KinematicArm
from rq_learning.sim.kinematics import target_offset
from rq_learning.sim.rig import Rig
from rq_learning.sim.scene import Scene
from rq_learning.tracking.task import TRACKING
from rq_learning.tracking.tracker import Tracker

Variants = Mapping[str, tuple[str, dict[str, Any]]]  # the algorithm and its options, by label

STEPS, LONG_STEPS, QUICK_STEPS = 3000, 20_000, 100
LEARNERS: Variants = {name: (name, {}) for name in ("cq", "rq", "vqe")}
DEPARTURES: Variants = {
    **LEARNERS,
    **{f"{name} without a goal": (name, {"goal": None}) for name in LEARNERS},
    "cq, fovea=1000": ("cq", {"fovea": 1000}),
    "cq, least_exploration=1": ("cq", {"least_exploration": 1}),
    "cq, context=1": ("cq", {"context": 1}),
    "cq, pooled=1": ("cq", {"pooled": 1}),
    "cq, mirror=false": ("cq", {"mirror": False}),
    "cq, usual noise, replay and height": ("cq", {"noise": 0.3, "replay": 16, "least_height": 1}),
    "rq, cells=4": ("rq", {"cells": 4}),
    "vqe, mirror=false": ("vqe", {"mirror": False}),
}


def learners(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Five minutes of each learner."""
    return _compare("continuous", LEARNERS, STEPS, sweep, seeds, quick)


def long_runs(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Half an hour of the first paper's learners."""
    variants = {name: LEARNERS[name] for name in ("cq", "rq")}
    return _compare("continuous-long", variants, LONG_STEPS, sweep, seeds, quick)


def departures(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Take back what a goal changes: all of it, and one thing at a time."""
    return _compare("continuous-departures", DEPARTURES, STEPS, sweep, seeds, quick)


def continuous_run(
    algorithm: str, options: dict[str, Any], seed: int, steps: int, episodes: int
) -> dict[str, Any]:
    """Score the run's second half, exploration included, and then the frozen policy in the env."""
    settings, limits = LearnerSettings(), GuardSettings().scara_limits()
    task = settings.task(limits.axes)
    learner = create(algorithm, task.spaces, seed, options, task.hints)
    tracker, governor = Tracker(learner, task, settings, simulated=True), Governor(limits)
    errors, unseen = _trace(tracker, governor, seed, steps)[steps // 2 :].T
    return {
        "error_mm": 1000 * float(errors.mean()),
        "unseen_percent": 100 * float(unseen.mean()),
        "frozen_mm": tracking_score(learner, gym.make(TRACKING), episodes).error_mm,
        "stopped": bool(tracker.fault or governor.fault),
    }


def _trace(tracker: Tracker, governor: Governor, seed: int, steps: int) -> Floats:
    """Return each step's true error [m], and whether the target was out of view."""
    rig, task, rows = Rig(), tracker.task, []
    streams = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
    scene = Scene(KinematicArm(rig), task.period, *streams)
    for _ in range(steps):
        joints = scene.arm.joints
        offset = target_offset(rig, joints, scene.target.position)
        unseen = np.abs(offset).max() > rig.half_view
        rows.append((math.hypot(*offset), unseen))
        seen = offset + (math.nan if unseen else scene.noise())
        wanted = tracker.step(task.joined(seen, joints), task.period)
        scene.command(governor.step(wanted, joints, task.period, task.period))
        scene.advance(task.period)
    return np.array(rows)


def _compare(
    name: str, variants: Variants, steps: int, sweep: Sweep, seeds: Sequence[int], quick: bool
) -> str:
    steps, episodes = (QUICK_STEPS, 1) if quick else (steps, EPISODES)
    labels = [(label, seed) for label in variants for seed in seeds]
    runs = [
        dict(zip(("algorithm", "options"), variants[label], strict=True))
        | {"seed": seed, "steps": steps, "episodes": episodes}
        for label, seed in labels
    ]
    results = zip(labels, sweep.map(continuous_run, runs, name), strict=True)
    rows = [{"learner": label, "seed": seed, **result} for (label, seed), result in results]
    report.write_csv(sweep.folder / f"{name}.csv", rows)
    table = report.markdown_table(list(map(_summary, report.grouped(rows, "learner").values())))
    return f"{table}\n\nOver steps {steps // 2:,} to {steps:,}; frozen after the last."


def _summary(rows: Sequence[report.Row]) -> report.Row:
    return {
        "Learner": rows[0]["learner"],
        "Error [mm]": report.spread([row["error_mm"] for row in rows]),
        "Unseen [%]": report.spread([row["unseen_percent"] for row in rows]),
        "Frozen [mm]": report.spread([row["frozen_mm"] for row in rows]),
        "Stopped by a check": f"{sum(row['stopped'] for row in rows)} of {len(rows)}",
    }
