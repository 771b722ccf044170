"""Follows a run, and gives its present moment as a `Sketch`."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.base import Learner
from rq_learning.runs.view.arrows import drawn_arrows
from rq_learning.runs.view.error_curve import ErrorCurve
from rq_learning.runs.view.forecast import Forecast, forecaster
from rq_learning.runs.view.geometry import Geometry
from rq_learning.runs.view.regions import drawn_regions
from rq_learning.runs.view.sketch import Arrows, Regions, Sketch
from rq_learning.runs.view.targets import keeps_centre
from rq_learning.tracking.goals import told_to
from rq_learning.tracking.task import Task
from rq_learning.vision.features import View

_MOST_FORECASTS = 20  # of a backlog; each costs as much as a control step


class Moment(NamedTuple):
    """One step of a run."""

    time: float  # [s]
    observation: Floats
    error: float  # [mm]


class Sketcher:
    """`study` is slow, and is called now and then; `follow` and `sketch` are for every picture."""

    def __init__(self, task: Task, geometry: Geometry) -> None:
        self.task, self.geometry, self.curve = task, geometry, ErrorCurve()
        self._model: Learner[Any] | None = None
        self._regions, self._arrows, self._forecast = Regions(), Arrows(), Forecast()
        self._last = Moment(0.0, np.zeros(len(task.names)), math.nan)

    def follow(self, moments: Sequence[Moment]) -> None:
        for moment in moments:
            self.curve.add(moment.time, moment.error)
            self._last = moment
        if planner := forecaster(self._model):
            for moment in moments[-_MOST_FORECASTS:]:
                self._forecast.add(planner, self.task, moment.time, moment.observation)

    def study(self, model: Learner[Any]) -> None:
        """Take the regions and the arrows from the model, at the last pose. It does not change."""
        self._model, observation = model, self._last.observation
        self._regions = drawn_regions(model, self.task, self.geometry, observation)
        if keeps_centre(self.task):
            joints = self.task.split(observation)[1]
            self._arrows = drawn_arrows(model, self.task, self.geometry, joints)

    def sketch(self, heading: str) -> Sketch:
        task, model, (_, observation, error) = self.task, self._model, self._last
        values, joints = task.split(observation)
        goal = target = predicted = np.full(2, np.nan)
        if keeps_centre(self.task):
            goal, target = np.array([task.goal[0], task.goal[1]]), values[:2]
            if planner := forecaster(model):
                predicted = goal + self._forecast.offset(planner, task)[:2]
        active = None
        if model is not None and np.isfinite(values).all():
            active = model.region_of(told_to(model, task, observation))
        half = task.features[0].scale if keeps_centre(self.task) else View().half_view
        shapes = (self._regions, self._arrows, active, forecaster(model) is not None)
        return Sketch(half, joints, goal, target, predicted, *shapes, heading, error)
