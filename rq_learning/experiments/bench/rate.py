"""Ours and four servos at the camera's rate, from scratch, on each of the target's motions."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rq_learning.experiments import report
from rq_learning.experiments.bench.contenders import LABELS, OURS, Contender
from rq_learning.experiments.bench.rigs import Options, rig_options
from rq_learning.experiments.bench.servo_tuning import Search, minimised
from rq_learning.experiments.sweep import Sweep
from rq_learning.learners.controller import Step
from rq_learning.sim.rig import MOTIONS
from rq_learning.tracking.task import TRACKING

FRAME_TIME = 1 / 30  # [s]
LATENCIES = (0.0, 2 * FRAME_TIME)
LEARNING_TIME, RUN_TIME = 10.0, 30.0  # [s]
REACHING_TIME = 1.5  # [s] after each start that is not scored, such as for a conveyor's next part
RECORDED_SCALE = 0.25
PREDICTING = "servo-kalman"
_SEARCH: dict[str, Search] = {
    "servo": {"gain": (3.0, 0.1, 12)},
    "servo-ff": {"gain": (2.0, 0.1, 12), "feed_forward": (0.8, 0, 1.5)},
    "servo-rls": {"gain": (3.0, 0.1, 12), "forgetting": (0.05, 0, 0.5)},
    PREDICTING: {
        "bandwidth": (18.0, 2, 200),
        "persistence": (0.2, 0.01, 5),
        "settling": (0.01, 0, 1),
    },
}


def motion_run(
    name: str, motion: str, latency: float, seed: int, settings: Options, run_time: float
) -> dict[str, float]:
    """Return the mean true error [mm], the commands' rms [rad/s] and the losses, while learning."""
    options = rig_options("camera turned", seed) | {"period": FRAME_TIME, "camera_latency": latency}
    options |= {"motion": motion, "path_scale": RECORDED_SCALE, "max_episode_steps": 10**6}
    options |= {"motion": "still", "rest_time": 1e6} if motion == "resting" else {}
    told = {"latency": latency} if name == PREDICTING else {}
    contender = Contender(name, TRACKING, options, seed, settings | told)
    env, rows = contender.env.unwrapped, []

    def score(step: Step) -> None:
        scene, time = env.scene, contender.env.steps * FRAME_TIME  # type: ignore[attr-defined]
        if time > LEARNING_TIME * run_time / RUN_TIME and scene.time > REACHING_TIME:
            rows.append(
                (np.linalg.norm(scene.tip - scene.target.position), (step.action**2).mean())
            )

    contender.policy.learn(round(run_time / FRAME_TIME), score)
    error, square = np.mean(rows, axis=0) if rows else (0.1, 0.0)  # never held counts as lost
    lost = contender.env.terminations * (motion != "conveyor")
    return {"error_mm": 1000 * error, "command_rms": float(np.sqrt(square)), "lost": lost}


def tuned_once(name: str, motions: Sequence[str], latency: float, quick: bool) -> Options:
    """Minimise a servo's geometric mean error over all the motions, on seeds from 0."""

    def error(settings: Options) -> float:
        runs = [
            motion_run(name, motion, latency, seed, settings, 2 if quick else RUN_TIME / 2)
            for seed, motion in enumerate(motions)
        ]
        return float(10 * np.mean([np.log(run["error_mm"]) + run["lost"] for run in runs]))

    (first, (guess, *bounds)), *_ = _SEARCH[name].items()
    # Latency calls for a lower gain in those that are not told of it.
    guess /= 1 if name == PREDICTING else 1 + latency / FRAME_TIME
    return minimised(error, {**_SEARCH[name], first: (guess, *bounds)}, 2 if quick else 30)


def rate(sweep: Sweep, seeds: Sequence[int], quick: bool, recorded_path: Path | None = None) -> str:
    """Error from 10 s to 30 s at 30 Hz, with a prompt camera and with one two frames late."""
    motions = [*MOTIONS, *([str(recorded_path)] if recorded_path else [])]
    motions, latencies = (motions[:2], LATENCIES[1:]) if quick else (motions, LATENCIES)
    rows = []
    for latency in latencies:
        tuning = [
            {"name": n, "motions": motions, "latency": latency, "quick": quick} for n in _SEARCH
        ]
        tuned: dict[str, Options] = {OURS: {}}
        tuned |= dict(zip(_SEARCH, sweep.map(tuned_once, tuning, "Tuning"), strict=True))
        runs = [
            {"name": name, "motion": motion, "latency": latency, "seed": seed, "settings": settings}
            | {"run_time": 3 if quick else RUN_TIME}
            for motion in [*motions, "resting"]
            for name, settings in tuned.items()
            for seed in seeds
        ]
        results = sweep.map(motion_run, runs, f"{1000 * latency:.0f} ms late")
        rows += [
            run | result | {"settings": str(run["settings"])}
            for run, result in zip(runs, results, strict=True)
        ]
    report.write_csv(sweep.folder / "rate.csv", rows)
    by_latency = report.grouped(rows, "latency").items()
    return "\n\n".join(_table(latency, group) for (latency,), group in by_latency)


def _table(latency: float, rows: Sequence[report.Row]) -> str:
    lines = []
    for (motion,), group in report.grouped(rows, "motion").items():
        column = functools.partial(_column, report.grouped(group, "name"))
        for label, key, decimals in [(Path(motion).stem, "error_mm", 2)] + (
            [("resting: commands [rad/s]", "command_rms", 4)] if motion == "resting" else []
        ):
            ratios = column(OURS, key) / np.maximum(column(PREDICTING, key), 1e-9)
            lines.append(
                {f"Error [mm], {1000 * latency:.0f} ms late": label}
                | {"Ours": report.spread(column(OURS, key), decimals)}
                | {LABELS[name]: f"{np.median(column(name, key)):.{decimals}f}" for name in _SEARCH}
                | {"Ours over the Kalman servo": report.spread(ratios, 2)}
                | {"Our losses": int(column(OURS, "lost").sum())}
            )
    return report.markdown_table(lines)


def _column(groups: dict[tuple[str, ...], list[report.Row]], name: str, key: str) -> np.ndarray:
    return np.array([row[key] for row in groups[name,]])
