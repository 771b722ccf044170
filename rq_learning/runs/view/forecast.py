"""Where a learner expects the target, found by showing a copy of it the same frames."""

from typing import Any

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.base import Learner
from rq_learning.learners.planning.planning_cluster_q import PlanningClusterQ
from rq_learning.tracking.goals import own_goals, told_to
from rq_learning.tracking.task import Task

AHEAD = 0.3  # [s]
_LONGEST_GAP = 0.5  # [s] between frames that follow from one another


def forecaster(model: Learner[Any] | None) -> PlanningClusterQ | None:
    """Return the model if it is one that predicts the target."""
    return model if isinstance(model, PlanningClusterQ) and model.goal else None


class Forecast:
    """Keeps the memory of the frames, so the model may be replaced by a newer copy."""

    def __init__(self) -> None:
        self._state: Floats | None = None
        self._time = -np.inf

    def add(self, model: PlanningClusterQ, task: Task, time: float, observation: Floats) -> None:
        gap, self._time = time - self._time, time
        follows = 0 < gap < _LONGEST_GAP
        self._state = model.predict(
            told_to(model, task, observation),
            self._state if follows else None,
            duration=gap if follows else None,
        )[1]

    def offset(self, model: PlanningClusterQ, task: Task) -> Floats:
        """Return the features less their goals `AHEAD` from now if the arm stood; NaN if lost."""
        if self._state is None:
            return np.full(len(task.features), np.nan)
        return model.predicted_features(self._state, AHEAD) - own_goals(model, task)
