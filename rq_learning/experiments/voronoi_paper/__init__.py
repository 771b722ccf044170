"""The experiments of *Reinforcement Learning Using Voronoi Space Division*, and further ones."""

from collections.abc import Callable, Sequence

from rq_learning.experiments.sweep import Sweep
from rq_learning.experiments.voronoi_paper import cells, comparison, control, cost

EXPERIMENTS: dict[str, Callable[[Sweep, Sequence[int], bool], str]] = {
    "feeding-4d": comparison.four_dimensions,
    "feeding-6d-8d": comparison.more_dimensions,
    "feeding-scattered": comparison.scattered_areas,
    "voronoi-cells": cells.cells,
    "voronoi-control": control.control_tasks,
    "voronoi-cost": cost.step_cost,
}
