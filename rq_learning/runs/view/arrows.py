"""The motion that a policy would cause, for a target at each place in the view."""

from typing import Any

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.base import Learner
from rq_learning.runs.view.forecast import forecaster
from rq_learning.runs.view.geometry import Geometry
from rq_learning.runs.view.sketch import Arrows
from rq_learning.runs.view.targets import grid_of_targets
from rq_learning.tracking.task import Task

_TICKS = np.linspace(-0.76, 0.76, 5)  # [half views]
_LONGEST = 0.3  # [half views]
_LONGEST_OF_TOOL = 0.8  # [half views]
_MOMENT = 0.1  # [s] for which an action is followed
_NO_MOTION = 1e-5  # [m]; less is not blown up into arrows


def drawn_arrows(model: Learner[Any], task: Task, geometry: Geometry, joints: Floats) -> Arrows:
    """Return the greedy action's effect at these `joints`, with other features at their goals."""
    half = task.features[0].scale
    tails, told = grid_of_targets(model, task, joints, _TICKS)
    actions, states = model.predict(told)
    moved = joints + _MOMENT * actions
    plane = geometry.plane(joints)
    of_tool = np.array([geometry.plane(each).origin for each in moved]) - plane.origin
    in_image, meaning = np.empty((0, 2)), ""
    if geometry.knows_camera:
        in_image, meaning = -plane.along(of_tool), "how the arm would\nmove a target there"
    elif (planner := forecaster(model)) is not None and states is not None:
        # Shown the moved joints and no target, it tells where it believes the target has gone.
        blind = task.joined(np.full_like(task.split(told)[0], np.nan), moved)
        after = planner.predict(blind, states, duration=_MOMENT)[1]
        assert after is not None
        expected = np.array([planner.predicted_features(state) for state in after])
        in_image, meaning = (
            (expected - task.split(told)[0])[:, :2],
            "how it expects to\nmove a target there",
        )
    return Arrows(
        tails,
        _fitted(in_image, _LONGEST * half),
        _fitted(of_tool, _LONGEST_OF_TOOL * half),
        meaning,
    )


def _fitted(vectors: Floats, longest: float) -> Floats:
    length = np.linalg.norm(vectors, axis=1).max(initial=0)
    return vectors * (longest / length) if length > _NO_MOTION else vectors[:0]
