"""How often an arm with a spare joint loses the target, where some poses are bad."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rq_learning.envs.spare_joint import SpareJointEnv
from rq_learning.experiments import report
from rq_learning.experiments.bench.posture_servo import PostureServo
from rq_learning.experiments.bench.rigs import Options
from rq_learning.experiments.sweep import Sweep
from rq_learning.learners.planning.planning_cluster_q import PlanningClusterQ

SERVO, OURS, NO_VALUES = "Calibrated servo", "Ours", "Ours without values"
HAZARDS = ("glare", "hiding", "cable", "chance")
LEARNING_STEPS, SCORED_STEPS = 6000, 3000
POSTURE_GAINS = (0.0, 0.1, 0.5, 2.0)  # [1/s] that the servo is tuned over, for each hazard
TUNING_SEEDS = range(4)


def bad_poses(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Count the losses after learning, beside the servo and the same learner without values."""
    learning, scored = (3, 3) if quick else (LEARNING_STEPS, SCORED_STEPS)
    rows = []
    for hazard in HAZARDS:
        contenders: dict[str, tuple[int, Options]] = {
            SERVO: (0, {"posture": _tuned_posture(sweep, hazard, scored)}),
            NO_VALUES: (learning, {"pose_values": False}),
            OURS: (learning, {}),
        }
        for name, (steps, settings) in contenders.items():
            run = {"name": name, "hazard": hazard, "steps": [steps, scored], "settings": settings}
            rows += sweep.map(hazard_run, [run | {"seed": s} for s in seeds], f"{name}, {hazard}")
    report.write_csv(sweep.folder / "poses.csv", rows)
    groups = report.grouped(rows, "hazard", "name").values()
    return report.markdown_table([_summary(group, scored) for group in groups])


def hazard_run(name: str, hazard: str, seed: int, steps: list[int], settings: Options) -> Options:
    """Learn for the first number of `steps`, and score the second. All meet the same episodes."""
    env = SpareJointEnv(hazard=hazard, hazard_seed=seed)
    controller: Any = (
        PostureServo(env, **settings)
        if name == SERVO
        else PlanningClusterQ(env.task.spaces, seed=seed, **env.task.hints, **settings)
    )
    learning = _play(controller, env, 2 * seed, steps[0])["lost"] if steps[0] else 0
    scores = _play(controller, env, 2 * seed + 1, steps[1])
    labels = {"hazard": hazard, "name": name, "seed": seed, "settings": str(settings)}
    return {**labels, "lost_learning": learning, **scores}


def _play(controller: Any, env: SpareJointEnv, seed: int, steps: int) -> Options:
    observation, errors, lost = env.reset(seed=seed)[0], [], 0
    controller.start_episode()
    for _ in range(steps):
        action = controller.act(observation)
        after, reward, terminated, truncated, info = env.step(action)
        if isinstance(controller, PlanningClusterQ):
            controller.observe(observation, action, reward, after, terminated, truncated)
        errors.append(info["error"])
        observation, lost = after, lost + terminated
        if terminated or truncated:
            observation = env.reset()[0]
            controller.start_episode()
    return {"lost": lost, "error_mm": 1000 * float(np.mean(errors))}


def _tuned_posture(sweep: Sweep, hazard: str, steps: int) -> float:
    """Return the gain that loses the target least often, and then errs least, on other seeds."""
    shared = {"name": SERVO, "hazard": hazard, "steps": [0, steps]}
    runs = [
        shared | {"seed": seed, "settings": {"posture": gain}}
        for gain in POSTURE_GAINS
        for seed in TUNING_SEEDS
    ]
    results = sweep.map(hazard_run, runs, f"tuning the servo, {hazard}")
    scores = np.reshape(
        [(row["lost"], row["error_mm"]) for row in results], (-1, len(TUNING_SEEDS), 2)
    )
    return min(zip(scores.sum(axis=1).tolist(), POSTURE_GAINS, strict=True))[1]


def _summary(rows: Sequence[report.Row], steps: int) -> report.Row:
    return {
        "Hazard": rows[0]["hazard"],
        "Controller": rows[0]["name"],
        f"Lost in {steps:,} steps": report.spread([row["lost"] for row in rows], 0),
        "Lost in all": sum(row["lost"] for row in rows),
        "Error [mm]": report.spread([row["error_mm"] for row in rows]),
    }
