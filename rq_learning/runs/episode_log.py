"""The log of a training run: a CSV line for each episode."""

import csv
from pathlib import Path

from rq_learning.learners.controller import Step


class EpisodeLog:
    """Sums the rewards of each episode."""

    def __init__(self, first_step: int) -> None:
        self._rows: list[tuple[int, int, float]] = []
        self._step = first_step
        self._return = 0.0

    def add(self, step: Step) -> None:
        self._step += 1
        self._return += step.reward
        if step.terminated or step.truncated:
            self._rows.append((self._step, len(self._rows) + 1, self._return))
            self._return = 0.0

    def write(self, path: Path) -> None:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("step", "episode", "return"), *self._rows])
