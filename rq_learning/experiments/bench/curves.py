"""Error against training steps on the nominal rig: ours, the servos and the deep learners."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from rq_learning.experiments import report
from rq_learning.experiments.bench import servo_tuning
from rq_learning.experiments.bench.contenders import DEEP, LABELS, OURS, Contender, deep_available
from rq_learning.experiments.bench.rigs import Options
from rq_learning.experiments.bench.servo_tuning import STEP_SERVOS
from rq_learning.experiments.sweep import Sweep
from rq_learning.runs.evaluation import EPISODES, tracking_score
from rq_learning.runs.plots import figures
from rq_learning.tracking.task import TRACKING

Curve = list[dict[str, Any]]

CHECKPOINTS = (5, 10, 15, 25, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)
DEEP_STEPS = {"TD3": 2000, "SAC": 5000, "PPO": 20_000}
DEEP_SEEDS = 3  # each costs over two minutes of CPU


def error_curve(
    name: str, options: Options, seed: int, settings: Options, steps: Sequence[int], quick: bool
) -> Curve:
    """Train on tracking, and return a row of scores after each number of `steps`."""
    contender = Contender(name, TRACKING, options, seed, settings)
    rows = []
    for checkpoint in steps:
        contender.train_to(checkpoint)
        score = tracking_score(contender.policy, contender.scoring_env, 1 if quick else EPISODES)
        rows.append(
            {
                "name": name,
                "seed": seed,
                "steps": contender.env.steps,
                "error_mm": score.error_mm,
                "episodes_lost": score.lost,
                "lost_learning": contender.env.terminations,
            }
        )
    return rows


def curves(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Learning curves of ours and the servos on the nominal rig."""
    settings = {name: servo_tuning.tuned(sweep, name, [{}], quick)[0] for name in STEP_SERVOS}
    steps = [each for each in CHECKPOINTS if each <= (25 if quick else 2000)]
    runs = [
        {"name": name, "seed": seed, "settings": settings.get(name, {}), "steps": steps}
        for name in (OURS, *STEP_SERVOS)
        # A calibrated servo has nothing random in it.
        for seed in (seeds if name in (OURS, "servo-rls") else seeds[:1])
    ]
    return _report(sweep, runs, quick, "curves", shown=(15, 25, 100, 500, 2000))


def deep_curves(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Learning curves of TD3, SAC and PPO, with and without memory, on the first 3 seeds."""
    if not deep_available():
        return "Not run: Stable-Baselines3 is not installed."
    runs = []
    for name in DEEP:
        last = 100 if quick else DEEP_STEPS[DEEP[name].algorithm]
        steps = [each for each in CHECKPOINTS if 100 <= each <= last]
        runs += [
            {"name": name, "seed": s, "settings": {}, "steps": steps} for s in seeds[:DEEP_SEEDS]
        ]
    return _report(sweep, runs, quick, "deep", shown=(100, 500, 2000, 5000, 20_000))


def _report(
    sweep: Sweep, runs: list[Options], quick: bool, suite: str, shown: Sequence[int]
) -> str:
    found = sweep.map(error_curve, [run | {"options": {}, "quick": quick} for run in runs], suite)
    report.write_csv(sweep.folder / f"{suite}.csv", [row for curve in found for row in curve])
    _draw(sweep.folder)
    return report.markdown_table(
        [
            {"Error [mm] after": LABELS.get(name, name)}
            | {f"{n:,} steps": report.spread(errors[n]) for n in shown if n in errors}
            for name, errors in _errors(sweep.folder / f"{suite}.csv").items()
        ]
    )


def _errors(path: Path) -> dict[str, dict[int, list[float]]]:
    """Return the seeds' errors by name and steps."""
    errors: dict[str, dict[int, list[float]]] = {}
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            by_steps = errors.setdefault(row["name"], {})
            by_steps.setdefault(int(row["steps"]), []).append(float(row["error_mm"]))
    return errors


def _draw(folder: Path) -> None:
    """Draw both suites' curves that the folder holds, and of each deep learner the best form."""
    errors: dict[str, dict[int, list[float]]] = {}
    for path in filter(Path.exists, (folder / "curves.csv", folder / "deep.csv")):
        errors |= _errors(path)
    final = {name: np.median(by_steps[max(by_steps)]) for name, by_steps in errors.items()}
    for algorithm in DEEP_STEPS:
        forms = [name for name in errors if name in DEEP and DEEP[name].algorithm == algorithm]
        for name in sorted(forms, key=final.__getitem__)[1:]:
            del errors[name]
    figure, (axes,) = figures.new_figure(panel=(8.4, 4.4))
    for name, by_steps in errors.items():
        label, runs = LABELS.get(name, name), np.transpose(list(by_steps.values()))
        if name in ("servo", "servo-ff"):
            style = {"servo": ":", "servo-ff": "--"}[name]
            axes.axhline(final[name], color="0.25", linestyle=style, linewidth=1.2, label=label)
        else:
            width = 2.6 if name == OURS else 1.4
            figures.draw_spread(axes, list(by_steps), runs, label, linewidth=width)
    axes.set(xscale="log", yscale="log", xlabel="training steps (10 a second)", ylabel="error [mm]")
    axes.set_yticks([4, 5, 7, 10, 20, 50, 100])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axis.set_minor_formatter(NullFormatter())
    axes.set_title("Tracking error while learning: median and quartiles over seeds", loc="left")
    axes.legend(frameon=False, fontsize=9, loc="upper right")
    figures.save_figure(figure, folder / "curves.png")
