"""Arms in space: ours from scratch, beside image-based visual servos tuned for each arm."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from rq_learning.envs.arm_tracking import FRAME_RATE
from rq_learning.experiments import report
from rq_learning.experiments.bench.arm_runs import (
    BROYDEN,
    MISCALIBRATED,
    OURS,
    PLAIN,
    PREDICTING,
    SETTLING,
    arm_run,
    arm_trace,
)
from rq_learning.experiments.bench.rigs import Options
from rq_learning.experiments.bench.servo_tuning import Search, minimised
from rq_learning.experiments.sweep import Sweep

ARMS: dict[str, Options] = {name: {"robot": name} for name in ("xarm6", "panda", "five-joint")}
FIXED: Options = {"robot": "scara", "fixed_camera": True}
HOBBY: Options = {
    "robot": "pan-tilt",
    "servo_step": math.radians(0.3),
    "backlash": math.radians(0.5),
    "joint_state_rate": 20,
}
SECONDS, ROAMING_SECONDS = 20, 600
ARRIVED = (0.5, 0.3)  # [mm], [°]
STILL_RUNS = 5  # for each seed and arm

_SEARCH: dict[str, Search] = {
    PLAIN: {"gain": (7.0, 0.5, 30)},
    PREDICTING: {
        "gain": (20.0, 1, 60),
        "damping": (40.0, 0, 500),
        "alpha": (0.9, 0.1, 1),
        "beta": (0.5, 0, 2),
    },
    BROYDEN: {"gain": (6.0, 0.5, 30), "damping": (40.0, 0, 500), "rate": (0.01, 0, 1)},
}
_ROAMING: dict[str, tuple[bool, Options]] = {  # whether it has the kinematics, and its settings
    "Clusters": (True, {}),
    "One region": (True, {"max_clusters": 1}),
    "Clusters, no kinematics": (False, {}),
    "One region, no kinematics": (False, {"max_clusters": 1}),
}
_LOST = 100.0  # [pixels] that a lost run counts for in tuning


def best_servo(name: str, rig: Options, quick: bool) -> Options:
    """Minimise a servo's error on seeds 0 and 1, which no report scores."""

    def error(settings: Options) -> float:
        runs = (arm_run(name, rig, seed, 2 if quick else 12, settings) for seed in (0, 1))
        return sum(min(run["error"], _LOST) for run in runs)

    return minimised(error, _SEARCH[name], 1 if quick else 4 + 4 * len(_SEARCH[name]))


def arms(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """A wandering marker on three arms, and the SCARA's target under a fixed camera."""
    rigs = {"fixed camera": FIXED} if quick else ARMS | {"fixed camera": FIXED}
    table, rows = [], []
    for label, rig in rigs.items():
        tuning = [{"name": name, "rig": rig, "quick": quick} for name in _SEARCH]
        settings = dict(zip(_SEARCH, sweep.map(best_servo, tuning, f"Tuning {label}"), strict=True))
        settings = {OURS: {}, **settings, MISCALIBRATED: settings[PLAIN]}
        runs = {
            name: _runs(sweep, name, rig, seeds, 2 if quick else SECONDS, each)
            for name, each in settings.items()
        }
        for name, each in runs.items():
            rows += [{"rig": label, **run, **settings[name]} for run in each]
            ratios = [
                {"ratio": ours["error"] / its["error"], "lost": ours["lost"] or its["lost"]}
                for ours, its in zip(runs[OURS], each, strict=True)
            ]
            table.append(
                {
                    "Arm": label,
                    "Controller": name,
                    "Error [px]": kept_spread(each, "error", 2),
                    "Ours over it": "" if name == OURS else kept_spread(ratios, "ratio", 2),
                    "Tilt [°]": kept_spread(each, "tilt", 1),
                    "Lost": sum(run["lost"] for run in each),
                    "Step, 99% [ms]": kept_spread(each, "step_ms", 1),
                }
            )
    report.write_csv(sweep.folder / "arms.csv", rows)
    return report.markdown_table(table)


def still_run(name: str, robot: str, seed: int, seconds: float) -> Options:
    """Return the pose's error [mm, °] at `SETTLING` and at the end; infinite once it is lost."""
    trace = arm_trace(name, {"robot": robot, "motion": "still"}, seed, seconds, {})
    poses = np.column_stack([1000 * trace["distance"], np.degrees(trace["rotation"])])
    steps = [round(FRAME_RATE * min(time, seconds)) - 1 for time in (SETTLING, seconds)]
    early, late = (poses[step] if step < len(poses) else [math.inf] * 2 for step in steps)
    errors = dict(zip(("mm", "degrees", "last_mm", "last_degrees"), [*early, *late], strict=True))
    return {"name": name, "robot": robot, "seed": seed, "lost": trace["lost"], **errors}


def still(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """A marker at rest, displaced by up to 10 cm, 20° of tilt and 90° of turn."""
    count, seconds = (1, 1) if quick else (STILL_RUNS * len(seeds), 7)
    runs = [
        {"name": name, "robot": robot, "seed": seeds[0] + 2 * index + odd, "seconds": seconds}
        for name in (OURS, PLAIN)
        for odd, robot in enumerate(("xarm6", "panda"))
        for index in range(count)
    ]
    rows = sweep.map(still_run, runs, "still")
    report.write_csv(sweep.folder / "still.csv", rows)
    return report.markdown_table(
        [
            {
                "Still marker": name,
                "Runs": len(group),
                "Lost": sum(run["lost"] for run in group),
                "Within 0.5 mm and 0.3° at 5 s": sum(
                    run["mm"] <= ARRIVED[0] and run["degrees"] <= ARRIVED[1] for run in group
                ),
                "At 5 s [mm]": kept_spread(group, "mm", 2),
                "At 5 s [°]": kept_spread(group, "degrees", 2),
                "At 7 s [mm]": kept_spread(group, "last_mm", 2),
                "At 7 s [°]": kept_spread(group, "last_degrees", 2),
            }
            for (name,), group in report.grouped(rows, "name").items()
        ]
    )


def roam(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Ten minutes over the reach, with the clusters and with one region. Arms take turns."""
    runs = [
        {
            "name": OURS,
            "rig": {"robot": robot, "motion": "roam", "kinematics": kinematics},
            "seed": seed,
            "seconds": 1 if quick else ROAMING_SECONDS,
            "settings": settings,
        }
        for seed, robot in zip(seeds, itertools.cycle(ARMS))
        for kinematics, settings in _ROAMING.values()
    ]
    results = iter(sweep.map(arm_run, runs, "roam"))
    table = [
        {"Error [px]": robot, "Seed": seed}
        | {label: kept_spread([next(results)], "error", 2) for label in _ROAMING}
        for seed, robot in zip(seeds, itertools.cycle(ARMS))
    ]
    report.write_csv(sweep.folder / "roam.csv", table)
    return report.markdown_table(table)


def pan_tilt(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """A head on hobby servos, with steps of 0.3° and 0.5° of backlash, read at 20 Hz."""
    table, rows = [], []
    for motion in ("wander", "still"):
        runs = _runs(sweep, OURS, HOBBY | {"motion": motion}, seeds, 1 if quick else SECONDS, {})
        rows += [{"marker": motion, **run} for run in runs]
        table.append(
            {
                "Pan-tilt head": motion,
                "Aim [°]": kept_spread(runs, "aim", 2),
                "Last move [s]": kept_spread(runs, "last_move", 1),
                "Lost": sum(run["lost"] for run in runs),
            }
        )
    report.write_csv(sweep.folder / "pan-tilt.csv", rows)
    return report.markdown_table(table)


def _runs(
    sweep: Sweep, name: str, rig: Options, seeds: Sequence[int], seconds: float, settings: Options
) -> list[Options]:
    shared = {"name": name, "rig": rig, "seconds": seconds, "settings": settings}
    return sweep.map(arm_run, [{**shared, "seed": seed} for seed in seeds], name)


def kept_spread(runs: Sequence[report.Row], key: str, decimals: int) -> str:
    """Return the spread over the runs that kept the marker, and how many lost it."""
    kept = [run[key] for run in runs if key in run and not run["lost"]]
    lost = sum(run["lost"] for run in runs if key in run)
    parts = [report.spread(kept, decimals) if kept else "", f"{lost} lost" if lost else ""]
    return ", ".join(filter(None, parts))
