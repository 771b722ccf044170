"""The log of a tracking run: a CSV line for each step, and the run's score."""

import array
import csv
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np


class RunLog:
    """Writes steps as they come, so that a run that is cut short keeps its log."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._errors = array.array("f")
        self._unseen = 0
        self.duration = 0.0  # [s] on the run's own clock

    @property
    def steps(self) -> int:
        return len(self._errors)

    def add(self, row: Mapping[str, float]) -> None:
        """Log one step. NaN is written as an empty cell."""
        if not self.steps:  # only now, so that a run that fails to start overwrites nothing
            self._file = self._path.open("w", newline="")
            self._writer = csv.writer(self._file)
            self._writer.writerow(["step", *row])
        cells = ("" if math.isnan(value) else round(value, 6) for value in row.values())
        self._writer.writerow([self.steps, *cells])
        self._errors.append(row["error_mm"])
        self._unseen += not row["seen"]
        self.duration = row["time"]

    def close(self) -> None:
        if self.steps:
            self._file.close()

    def error_mm(self, first_step: int) -> float:
        """Return the mean error from `first_step` on, over the steps in which it is known."""
        errors = np.array(self._errors[first_step:])
        known = errors[np.isfinite(errors)]
        return float(known.mean()) if known.size else math.nan

    def summary(self) -> str:
        """Return the score of the run's second half, by when most of the learning is done."""
        half = self.steps // 2
        return (
            f"Tracking error: {self.error_mm(half):.1f} mm over steps {half} to {self.steps}; "
            f"target unseen in {self._unseen} of {self.steps} steps"
        )
