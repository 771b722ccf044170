"""Where the features should be: as taught, as first seen, or as the learner was set."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.base import Learner
from rq_learning.learners.controller import Controller
from rq_learning.tracking.policy_task import task_of
from rq_learning.tracking.task import Task
from rq_learning.vision.features import View

_AVERAGING_TIME = 0.5  # [s]
_FEWEST_VIEWS = 3
_CENTRE = [feature.name for feature in View().features]


def own_goals(controller: Controller[Any], task: Task) -> Floats:
    """Return the values that the controller steers the features to: its `goal`, or else zero."""
    return np.array([controller.goal.get(index, 0.0) for index in range(len(task.features))])


def told_to(controller: Controller[Any], task: Task, observation: Floats) -> Floats:
    """Return the observation shifted so that the task's goal is the controller's own.

    So any controller follows a new goal with no learning, and an angle wraps only opposite it.
    """
    shifted = own_goals(controller, task) + task.offset(observation)
    return task.joined(shifted, task.split(observation)[1])


def with_known_goals(
    task: Task, controller: Controller[Any], given: Sequence[float] | None = None
) -> Task:
    """Return the task with the goals taught to this policy, else the `given` or its own."""
    known = task_of(controller) if isinstance(controller, Learner) else None
    if task.taught:
        return task
    if known is None or not known.taught:
        goals = own_goals(controller, task) if given is None else np.array(given)
        return task.aimed_at(goals, taught=False)
    pairs = zip(known.features, task.features, strict=True)  # `half_view` may have changed
    return task.aimed_at(np.array([a.goal * b.scale / a.scale for a, b in pairs]), taught=True)


class RecentViews:
    """The last moment's features, since one frame's noise would become a lasting error."""

    def __init__(self) -> None:
        self._views: deque[tuple[float, Floats]] = deque()

    def add(self, values: Floats, now: float) -> None:
        if np.isfinite(values).all():
            self._views.append((now, values))
        while self._views and now - self._views[0][0] > _AVERAGING_TIME:
            self._views.popleft()

    def mean(self, task: Task) -> Floats | None:
        """Return the mean view, or None if the target has hardly been seen."""
        if len(self._views) < _FEWEST_VIEWS:
            return None
        views = np.array([values for _, values in self._views])
        return views[-1] + task.aimed_at(views[-1], False).offset(views).mean(axis=0)

    def first_goals(self, task: Task) -> Task | None:
        """Return the task that keeps all but the centre as it is now; None until it is seen."""
        centre = np.array([each.name in _CENTRE for each in task.features])
        if centre.all():
            return task
        if (view := self.mean(task)) is None:
            return None
        return task.aimed_at(np.where(centre, list(task.goal.values()), view), taught=False)
