"""A picture of the cells. With one area the state has two dimensions, so all of it can be seen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

from rq_learning.experiments import report
from rq_learning.experiments.sweep import Sweep
from rq_learning.experiments.voronoi_paper.feeding_runs import feeding_learner
from rq_learning.runs.plots import figures

STEPS, PIXELS = 300_000, 300
FARTHEST = 105  # the corner opposite the area
ACTIONS = {"Forward": "#bfe3d0", "Turn left": "#b9d9f0", "Turn right": "#f8d3b4"}
KINDS: dict[str, dict[str, Any]] = {
    "Rectangular": {"radius": 0.062, "shape": "box", "gamma": 0.9},
    "Fixed radius": {"radius": 0.075, "gamma": 0.9},
    "Adaptive": {},
}


def cells_run(settings: dict[str, Any], seed: int, steps: int, pixels: int) -> dict[str, Any]:
    """Return the centres, and the element and greedy action at each pixel."""
    model = feeding_learner(1, "vqe", seed, **settings).learn(steps)
    distances, bearings = np.linspace(0, FARTHEST, pixels), np.linspace(-np.pi, np.pi, pixels)
    states = np.stack(np.meshgrid(distances, bearings), axis=-1).reshape(-1, 2)
    return {
        "centres": np.vstack(model.region_points()),
        "elements": np.reshape(np.array([model.region_of(s) for s in states]), (pixels, pixels)),
        "actions": model.predict(states)[0].reshape(pixels, pixels),
    }


def cells(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """The three kinds of element and their greedy actions, on the first seed."""
    steps, pixels = (1000, 20) if quick else (STEPS, PIXELS)
    shared = {"seed": seeds[0], "steps": steps, "pixels": pixels}
    results = sweep.map(cells_run, [{"settings": s, **shared} for s in KINDS.values()], "cells")
    figure, all_axes = figures.new_figure(1, len(KINDS), (3.9, 3.9))
    rows = []
    for axes, kind, result in zip(all_axes, KINDS, results, strict=True):
        _draw(axes, *(np.array(result[part]) for part in ("centres", "elements", "actions")))
        axes.set_title(f"{kind}: {len(result['centres'])} elements")
        rows += [{"kind": kind, "distance": d, "bearing": b} for d, b in result["centres"]]
    all_axes[0].set_ylabel("Bearing of the area [°]")
    keys = [Patch(color=colour, label=action) for action, colour in ACTIONS.items()]
    all_axes[-1].legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figures.save_figure(figure, sweep.folder / "voronoi-cells.png")
    report.write_csv(sweep.folder / "voronoi-cells.csv", rows)
    groups = report.grouped(rows, "kind")
    return report.markdown_table([{"Kind": k, "Elements": len(g)} for (k,), g in groups.items()])


def _draw(axes: Axes, centres: Any, elements: Any, actions: Any) -> None:
    picture = np.array([to_rgb(colour) for colour in ACTIONS.values()])[actions]
    picture[1:][elements[1:] != elements[:-1]] = 0.4
    picture[:, 1:][elements[:, 1:] != elements[:, :-1]] = 0.4
    extent = (0, FARTHEST, -180, 180)
    axes.imshow(picture, origin="lower", extent=extent, aspect="auto", interpolation="hanning")
    axes.scatter(centres[:, 0], np.degrees(centres[:, 1]), s=4, color="black")
    axes.set(xlabel="Distance to the area", xlim=extent[:2], yticks=range(-180, 181, 90))
    axes.grid(False)
