"""Fig. 9: how many episodes each learner needs to cross the field by a short path."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rq_learning.envs.navigation import NavigationSettings
from rq_learning.experiments import report
from rq_learning.experiments.region_paper.runs import drawn_task, navigation_run
from rq_learning.experiments.region_paper.variants import CONTENDERS
from rq_learning.experiments.sweep import Sweep
from rq_learning.runs.plots import figures

PAPER_TASK = "The paper's"
CLAIMS = {"Q, paper-like": 400, "ClusterQ": 50}  # episodes, on the paper's task
# The episode by which a learner has to converge. Each run goes on for 50 more.
DEADLINES = {"Q, paper-like": 450, "PlanningClusterQ": 10}
DEADLINE, QUICK_DEADLINE = 150, 10


def tasks(seed: int) -> dict[str, dict[str, Any]]:
    """Return the env's settings by task. The paper's best move is a corner of the action box."""
    return {
        PAPER_TASK: {},
        "Goal (350, 100), length limit": {"goal": (350, 100), "move_limit": "length"},
        "Drawn, axis limit": drawn_task(seed, "axis"),
        "Drawn, length limit": drawn_task(seed, "length"),
    }


def convergence(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Run every learner on every task."""
    labels = [
        {"task": task, "learner": learner, "seed": seed}
        for task in tasks(0)
        for learner in CONTENDERS
        for seed in seeds
    ]
    runs = [_arguments(quick=quick, **label) for label in labels]
    results = sweep.map(navigation_run, runs, "navigation")
    curves = [
        {**label, "episode": episode, "steps": steps}
        for label, result in zip(labels, results, strict=True)
        for episode, steps in enumerate(result.pop("steps"), 1)
    ]
    rows = [{**label, **result} for label, result in zip(labels, results, strict=True)]
    report.write_csv(sweep.folder / "navigation.csv", rows)
    report.write_csv(sweep.folder / "navigation-steps.csv", curves)
    _draw([row for row in curves if row["task"] == PAPER_TASK], sweep.folder / "navigation.png")
    groups = report.grouped(rows, "task", "learner").values()
    table = report.markdown_table([_summary(group, quick) for group in groups])
    deadlines = dict.fromkeys(f"{run['deadline']} ({run['variant']})" for run in runs)
    return f'{table}\n\n"never" means not by episode {"; ".join(deadlines)}.'


def _arguments(task: Any, learner: Any, seed: Any, quick: bool) -> dict[str, Any]:
    return {
        "variant": learner,
        "task": tasks(seed)[task],
        "seed": seed,
        "deadline": QUICK_DEADLINE if quick else DEADLINES.get(learner, DEADLINE),
    }


def _summary(rows: Sequence[report.Row], quick: bool) -> report.Row:
    task, learner = rows[0]["task"], rows[0]["learner"]
    late = {
        "Within 50": f"{sum(row['converged'] <= 50 for row in rows)} of {len(rows)}",
        "Relapsed": sum(row["relapses"] > 0 for row in rows),
    }
    return {
        "Task": task,
        "Learner": learner,
        "Paper's claim": CLAIMS.get(learner) if task == PAPER_TASK else None,
        "Converged at episode": report.spread([row["converged"] for row in rows], 0),
        **({} if quick else late),  # a quick run ends too soon to tell
        "Vertices or cells": report.spread([row["vertices"] for row in rows], 0),
    }


def _draw(curves: Sequence[report.Row], path: Path) -> None:
    figure, (axes,) = figures.new_figure(panel=(7.2, 3.8))
    for (learner,), rows in report.grouped(curves, "learner").items():
        runs = [[row["steps"] for row in run] for run in report.grouped(rows, "seed").values()]
        episodes = min(map(len, runs))
        figures.draw_spread(
            axes, range(1, episodes + 1), [run[:episodes] for run in runs], learner, linewidth=1.3
        )
    fewest = NavigationSettings().fewest_steps()
    axes.axhline(fewest, color="0.3", linestyle=":", linewidth=1, label="Shortest path")
    axes.set(xscale="log", xlabel="Episode", ylabel="Steps, exploration included", ylim=(0, None))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_title("Navigation from (50, 50) to (350, 350): median and quartiles", loc="left")
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    figures.save_figure(figure, path)
