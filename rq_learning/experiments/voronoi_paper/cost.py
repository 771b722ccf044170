"""What a step of `VoronoiQ` costs, beside a table's step in the same process."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from rq_learning.experiments import report
from rq_learning.experiments.sweep import Sweep
from rq_learning.experiments.voronoi_paper.feeding_runs import Entrant, feeding_learner
from rq_learning.learners.base import Learner

ROUNDS, ROUND_STEPS = 10, 5000
TABLE = Entrant("Table", "q", {})
# Each entrant, after that many steps of training.
STAGES = {
    2: (
        (TABLE, 100_000),
        (Entrant("Adaptive, from scratch", "vqe", {}), 0),
        (Entrant("Adaptive, trained", "vqe", {}), 1_000_000),
        (Entrant("Radius 0.082", "vqe", {"radius": 0.082, "gamma": 0.9}), 100_000),
        (Entrant("Radius 0.0145", "vqe", {"radius": 0.0145, "gamma": 0.9}), 650_000),
    ),
    4: ((TABLE, 100_000), (Entrant("Adaptive, trained", "vqe", {}), 1_000_000)),
}


def cost_run(areas: int, seed: int, quick: bool) -> list[dict[str, Any]]:
    """Time `learn`, the env's step included. The learners take turns, so they share any noise."""
    shrink = 1000 if quick else 1
    models = [
        feeding_learner(areas, algorithm, seed, **settings).learn(steps // shrink)
        for (_, algorithm, settings), steps in STAGES[areas]
    ]
    times = np.array(
        [[_step_time(model, ROUND_STEPS // shrink) for model in models] for _ in range(ROUNDS)]
    ).mean(axis=0)
    return [
        {
            "Dimensions": 2 * areas,
            "Learner": entrant.label,
            "Regions in use": f"{len(model.region_points()):,}",
            "Step [µs]": report.number(1e6 * seconds),
            "Over the table's": report.number(seconds / times[0], 2),
            "Longest step [ms]": report.number(
                1e3 * _longest_step(model, 4 * ROUND_STEPS // shrink)
            ),
        }
        for (entrant, _), model, seconds in zip(STAGES[areas], models, times, strict=True)
    ]


def step_cost(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """CPU time for a step of the feeding task, on the first seed."""
    runs = [{"areas": areas, "seed": seeds[0], "quick": quick} for areas in STAGES]
    rows = [row for result in sweep.map(cost_run, runs, "step cost") for row in result]
    report.write_csv(sweep.folder / "voronoi-cost.csv", rows)
    return report.markdown_table(rows)


def _longest_step(model: Learner[Any], steps: int) -> float:
    stamps = [time.process_time()]
    model.learn(steps, lambda _: stamps.append(time.process_time()))
    return float(np.diff(stamps).max())


def _step_time(model: Learner[Any], steps: int) -> float:
    start = time.process_time()
    model.learn(steps)
    return (time.process_time() - start) / steps
