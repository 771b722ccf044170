"""The paper's Fig. 5, tables against elements at equal numbers of states, in 4 to 8 dimensions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rq_learning.experiments import report
from rq_learning.experiments.sweep import Sweep
from rq_learning.experiments.voronoi_paper.feeding_runs import (
    PERIODS,
    Entrant,
    feeding_run,
    scripted_run,
)
from rq_learning.runs.plots import figures

PERIOD, QUICK_PERIOD = 100_000, 100  # [steps]
ADAPTIVE = Entrant("VQE, adaptive", "vqe", {})
SCRIPTED = "Go to the nearest area"
# The paper gives neither the discount nor the step size; tables and fixed radii share these.
PLAIN = {"gamma": 0.9, "step_size": 0.1}
STYLES: dict[str, dict[str, Any]] = {
    ADAPTIVE.label: {"color": figures.COLOURS[0], "linewidth": 2.4},
    "VQE, fixed radius": {"color": figures.COLOURS[5]},
    "Rectangular elements": {"color": figures.COLOURS[2]},
    "Table, tuned": {"color": figures.COLOURS[6]},
    "Table, centred": {"color": figures.COLOURS[1]},
    "Table, edge ahead": {"color": figures.COLOURS[4]},
}


class Size(NamedTuple):
    """Cells along each side of a table, and the radii that found about as many elements."""

    cells: int
    radius: float
    box_radius: float | None = None


def equal_entrants(size: Size, areas: int) -> list[Entrant]:
    """Return the learners that have `size.cells` to the power of the dimensions as states."""
    table = {**PLAIN, "cells": size.cells}
    fixed = {**PLAIN, "max_elements": size.cells ** (2 * areas)}
    entrants = [
        Entrant("Table, edge ahead", "q", {**table, "centred": False}),
        Entrant("Table, centred", "q", {**table, "centred": True}),
        Entrant("VQE, fixed radius", "vqe", {**fixed, "radius": size.radius}),
    ]
    if size.box_radius is not None:
        boxes = {**fixed, "radius": size.box_radius, "shape": "box"}
        entrants.append(Entrant("Rectangular elements", "vqe", boxes))
    return entrants


def tuned_table(areas: int) -> Entrant:
    """Return the best table that a search over cells, discount and step size found."""
    cells, gamma = ([7, 7], 0.5) if areas == 2 else ([5, 7], 0.6)
    return Entrant("Table, tuned", "q", {"cells": cells * areas, "gamma": gamma, "step_size": 0.05})


def four_dimensions(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Fig. 5: two areas, with 256, 1,296 and 4,096 states."""
    sizes = [Size(4, 0.14), Size(6, 0.075, 0.054), Size(8, 0.048)]
    return _compare("feeding-4d", [(2, size) for size in sizes], sweep, seeds, quick)


def more_dimensions(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """The same with three areas and 729 states, and with four areas and 256 states."""
    panels = [(3, Size(3, 0.117)), (4, Size(2, 0.203))]
    return _compare("feeding-6d-8d", panels, sweep, seeds, quick)


def scattered_areas(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Two areas that each seed puts somewhere else. `VoronoiQ` is not told that bearings wrap."""
    arenas = {seed: np.random.default_rng(seed).uniform(10, 90, (2, 2)).round() for seed in seeds}
    entrants = [ADAPTIVE._replace(settings={"wrap": []}), tuned_table(2)]
    return _tabulate("feeding-scattered", _train(entrants, arenas, sweep, quick), sweep, quick)


def _compare(
    name: str, panels: list[tuple[int, Size]], sweep: Sweep, seeds: Sequence[int], quick: bool
) -> str:
    figure, all_axes = figures.new_figure(1, len(panels), (3.4 + 1.9 / len(panels), 3.7))
    rows: list[dict[str, Any]] = []
    fixtures: dict[int, list[dict[str, Any]]] = {}  # what stands in every panel of an arena
    for axes, (areas, size) in zip(all_axes, panels, strict=True):
        arenas = dict.fromkeys(seeds, areas)
        if areas not in fixtures:
            fixtures[areas] = _train([ADAPTIVE, tuned_table(areas)], arenas, sweep, quick)
            rows += fixtures[areas]
        equals = _train(equal_entrants(size, areas), arenas, sweep, quick, scripted=False)
        rows += equals
        for (label,), group in report.grouped(fixtures[areas] + equals, "learner").items():
            rewards = [row["rewards"] for row in group]
            if label == SCRIPTED:
                axes.axhline(np.median(rewards), color="black", ls=":", lw=1, label=label)
            else:
                figures.draw_spread(axes, range(1, PERIODS + 1), rewards, label, **STYLES[label])
        axes.set(
            title=f"{2 * areas} dimensions, {size.cells ** (2 * areas):,} states",
            xlabel=f"Period of {QUICK_PERIOD if quick else PERIOD:,} steps",
            ylim=(0, None),
        )
    all_axes[0].set_ylabel("Rewards in the period")
    lines = {line.get_label(): line for axes in all_axes for line in axes.get_lines()}
    all_axes[-1].legend(
        handles=lines.values(), bbox_to_anchor=(1, 1), loc="upper left", fontsize=9, frameon=False
    )
    figures.save_figure(figure, sweep.folder / f"{name}.png")
    return _tabulate(name, rows, sweep, quick)


def _train(
    entrants: list[Entrant],
    arenas: dict[int, Any],
    sweep: Sweep,
    quick: bool,
    scripted: bool = True,
) -> list[dict[str, Any]]:
    """Return a row for each entrant, and for the scripted policy, in each seed's arena."""
    period = QUICK_PERIOD if quick else PERIOD
    places = [{"areas": areas, "seed": seed, "period": period} for seed, areas in arenas.items()]
    first = places[0]["areas"]
    dimensions = 2 * (first if isinstance(first, int) else len(first))
    rows = []
    if scripted:
        for seed, total in zip(arenas, sweep.map(scripted_run, places, SCRIPTED), strict=True):
            rows.append({"learner": SCRIPTED, "seed": seed, "rewards": [total] * PERIODS})
    for label, algorithm, settings in entrants:
        runs = [{**place, "algorithm": algorithm, "settings": settings} for place in places]
        for seed, result in zip(arenas, sweep.map(feeding_run, runs, label), strict=True):
            rows.append({"learner": label, "seed": seed, "options": str(settings), **result})
    return [{"dimensions": dimensions, "options": "", "states": 0, **row} for row in rows]


def _tabulate(name: str, rows: list[dict[str, Any]], sweep: Sweep, quick: bool) -> str:
    report.write_csv(
        sweep.folder / f"{name}.csv",
        [
            {**row, "period": period, "rewards": rewards}
            for row in rows
            for period, rewards in enumerate(row["rewards"], 1)
        ],
    )
    groups = report.grouped(rows, "dimensions", "learner", "options")
    table = report.markdown_table(
        [
            {
                "Dimensions": dimensions,
                "Learner": label,
                "States": f"{np.median([row['states'] for row in group]):,.0f}"
                if label != SCRIPTED
                else None,
                "First period": report.spread([row["rewards"][0] for row in group], 0)
                if label != SCRIPTED  # which runs for one period only
                else None,
                "Last period": report.spread([row["rewards"][-1] for row in group], 0),
            }
            for (dimensions, label, _), group in groups.items()
        ]
    )
    return f"{table}\n\nRewards in periods of {QUICK_PERIOD if quick else PERIOD:,} steps."
