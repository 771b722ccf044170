"""Whether the arm has come to rest on its target."""

from collections import deque

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.safety.drive_model import RESOLUTION
from rq_learning.tracking.task import Task

_SETTLING_TIME = 0.3  # [s] over which the noise is averaged, and the joints must stand
_OUTLYING = 2.0  # tolerances; a single frame this far off ends it at once


class Arrival:
    """`reached` while the joints stand and the mean offset is within `tolerance`."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._now = 0.0
        self._recent: deque[tuple[float, Floats]] = deque()
        self.reached = False

    def add(self, task: Task, observation: Floats, duration: float) -> None:
        self._now += duration
        if task.distance(observation) <= _OUTLYING * self._tolerance:
            self._recent.append(
                (self._now, task.joined(task.offset(observation), task.split(observation)[1]))
            )
        else:  # or unseen
            self._recent.clear()
        while len(self._recent) > 1 and self._now - self._recent[1][0] >= _SETTLING_TIME:
            self._recent.popleft()
        self.reached = bool(self._recent) and self._now - self._recent[0][0] >= _SETTLING_TIME
        if self.reached:
            offsets, positions = task.split(np.array([each for _, each in self._recent]))
            standing = (np.ptp(positions, axis=0) <= RESOLUTION * task.limits.scale).all()
            self.reached = bool(standing) and task.length(offsets.mean(axis=0)) <= self._tolerance
