"""Imagined targets all over the view, with which to ask a learner what it would do."""

from typing import Any

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.base import Learner
from rq_learning.tracking.goals import told_to
from rq_learning.tracking.task import Task


def keeps_centre(task: Task) -> bool:
    """Whether the first two features are the target's place in the image."""
    return task.names[0] == "dPx"


def grid_of_targets(
    model: Learner[Any], task: Task, joints: Floats, ticks: Floats
) -> tuple[Floats, Floats]:
    """Return the image offsets [m] of a grid, row by row, and what the learner is told of each.

    `ticks` are in half views. The other features are at their goals.
    """
    places = task.features[0].scale * np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    views = np.tile(task.joined(np.array(list(task.goal.values())), joints), (len(places), 1))
    views[:, :2] = places
    return places, np.array([told_to(model, task, view) for view in views])
