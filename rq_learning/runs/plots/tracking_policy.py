"""The picture of a tracking policy: its regions over the workspace, and the motion it causes."""

import dataclasses
import math
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from rq_learning.learners.base import Learner
from rq_learning.runs.plots import figures, sketches
from rq_learning.runs.view.geometry import Geometry
from rq_learning.runs.view.sketch import VALUES
from rq_learning.runs.view.sketcher import Moment, Sketcher
from rq_learning.tracking.task import Task


def tracking_figure(model: Learner[Any], task: Task, geometry: Geometry) -> Figure:
    """Return the picture for the median pose of the regions, which is where the arm has been."""
    points = model.region_points()
    middle = np.median(np.concatenate(points) if points else [model.low, model.high], axis=0)
    at_goal = task.joined(np.array(list(task.goal.values())), task.split(middle)[1])
    sketcher = Sketcher(task, geometry)
    sketcher.follow([Moment(0.0, at_goal, math.nan)])
    sketcher.study(model)
    sketch = dataclasses.replace(sketcher.sketch(""), target=np.full(2, np.nan))
    regions = sketch.regions
    figure, (workspace, view) = figures.new_figure(1, 2, panel=(6.0, 4.6))
    sketches.draw_workspace(workspace, sketch, geometry)
    workspace.set_title(f"Regions: {len(regions.outlines):,} of {len(points):,}", loc="left")
    if points:
        figure.colorbar(ScalarMappable(regions.scale, VALUES), ax=workspace, label=regions.meaning)
    sketches.frame_view(view, sketch.half_view)
    sketches.draw_view(view, sketch)
    view.set(xlabel="dPx [m]", ylabel="dPy [m]")
    view.locator_params(nbins=5)
    view.set_title("The camera's view, at that pose", loc="left")
    entries = sketches.legend_entries(sketch, live=False)
    view.legend(handles=entries, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    figure.suptitle(f"{type(model).__name__} after {model.num_timesteps:,} steps")
    return figure
