"""Fig. 10: the arm learns to track at three action ranges, and with the camera misaligned."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rq_learning.experiments import report
from rq_learning.experiments.region_paper.runs import tracking_run
from rq_learning.experiments.sweep import Sweep
from rq_learning.runs.evaluation import EPISODES
from rq_learning.runs.plots import figures
from rq_learning.tracking.task import CONTROL_PERIOD

LEARNERS = ("RegionQ", "ClusterQ")
# The paper's captions and text disagree on the order; this is the text's.
CLAIMS = {"±5°": "1,200 trials", "±10°": "1,750 trials", "±15°": "2,300 trials"}
GOOD_ERROR_MM = 20
MARKS = (500, 1000, 2000, 3000, 5000, 7500, 10_000, 15_000, 20_000)
QUICK_MARKS, QUICK_EPISODES = (500, 1500), 3


def rigs(seed: int) -> dict[str, dict[str, Any]]:
    """Return the env's settings by rig. Each seed turns the camera by another angle."""
    ranges = {
        f"±{step}°": {"max_velocity": math.radians(step) / CONTROL_PERIOD} for step in (5, 10, 15)
    }
    turned = {"camera_yaw": np.random.default_rng(seed).uniform(-math.pi, math.pi)}
    return {
        **ranges,
        "±5°, turned": turned,
        "±5°, mirrored": {"mirrored": True},
        "±15°, turned and mirrored": {**ranges["±15°"], **turned, "mirrored": True},
    }


def action_ranges(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Run both learners on every rig."""
    marks, episodes = (QUICK_MARKS, QUICK_EPISODES) if quick else (MARKS, EPISODES)
    keys = [(rig, learner, seed) for rig in rigs(0) for learner in LEARNERS for seed in seeds]
    runs = [
        {
            "variant": name,
            "rig": rigs(seed)[rig],
            "seed": seed,
            "marks": marks,
            "episodes": episodes,
        }
        for rig, name, seed in keys
    ]
    results = dict(zip(keys, sweep.map(tracking_run, runs, "tracking"), strict=True))
    rows = [
        {"rig": rig, "learner": learner, "seed": seed, **score}
        for (rig, learner, seed), result in results.items()
        for score in result["scores"]
    ]
    report.write_csv(sweep.folder / "tracking.csv", rows)
    groups = {
        key: list(report.grouped(group, "seed").values())
        for key, group in report.grouped(rows, "rig", "learner").items()
    }
    trails = {rig: results[rig, "ClusterQ", seeds[0]]["trail"] for rig in CLAIMS}
    _draw(groups, trails, marks, sweep.folder / "tracking.png")
    table = report.markdown_table([_summary(group) for group in groups.values()])
    return f'{table}\n\n"never" means not by step {marks[-1]:,}.'


def _is_good(score: report.Row) -> bool:
    return bool(score["error_mm"] <= GOOD_ERROR_MM and not score["lost"])


def _summary(runs: Sequence[Sequence[report.Row]]) -> report.Row:
    firsts = [min((s["steps"] for s in run if _is_good(s)), default=math.inf) for run in runs]
    last = [run[-1] for run in runs]
    rig, learner = last[0]["rig"], last[0]["learner"]
    return {
        "Rig": rig,
        "Learner": learner,
        "Paper's claim": CLAIMS.get(rig) if learner == "ClusterQ" else None,
        f"Steps to {GOOD_ERROR_MM} mm": report.spread(firsts, 0),
        f"Error at {last[0]['steps']:,} [mm]": report.spread([s["error_mm"] for s in last]),
        "Good at the end": f"{sum(map(_is_good, last))} of {len(last)}",
        "Vertices": report.spread([s["vertices"] for s in last], 0),
    }


def _draw(
    groups: dict[tuple[Any, ...], list[list[report.Row]]],
    trails: dict[str, Any],
    marks: Sequence[int],
    path: Path,
) -> None:
    figure, panels = figures.new_figure(2, len(trails), panel=(3.5, 2.9))
    for column, (rig, trail) in enumerate(trails.items()):
        curve, plan = panels[column], panels[column + len(trails)]
        for learner in LEARNERS:
            errors = [[score["error_mm"] for score in run] for run in groups[rig, learner]]
            figures.draw_spread(curve, marks, errors, learner)
        curve.axhline(GOOD_ERROR_MM, color="0.3", linestyle=":", linewidth=1)
        curve.set(xscale="log", xlabel="Training steps", ylabel="Error [mm]", ylim=(0, 100))
        curve.xaxis.set_major_formatter("{x:,.0f}")
        curve.set_title(f"{rig} a step", loc="left")
        target, tip = np.transpose(trail, (1, 2, 0))
        plan.plot(*target, color="0.25", linewidth=2, label="Target")
        plan.plot(*tip, color=figures.COLOURS[1], linewidth=1, label="Tip, ClusterQ")
        plan.set(xlabel="x [m]", ylabel="y [m]")
        plan.set_aspect("equal", "datalim")
        plan.locator_params(nbins=4)
    panels[0].legend(frameon=False)
    panels[len(trails)].legend(frameon=False)
    figures.save_figure(figure, path)
