"""The log of a tracking run: a CSV line for each step, and the run's score."""

import array
import csv
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TextIO

import numpy as np

from rq_learning.safety.fault import Fault
from rq_learning.spool import Spool


class RunLog:
    """Writes steps as they come, so that a killed run keeps its log. `add` waits for no disk."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._errors = array.array("f")
        self._unseen = 0
        self._stops: list[str] = []
        self._stopped = self._stood = False
        self.duration = 0.0  # [s] on the run's own clock
        self._file: TextIO | None = None
        self._spool = Spool(self._write)

    @property
    def steps(self) -> int:
        return len(self._errors)

    def add(self, row: Mapping[str, float]) -> None:
        """Log one step. NaN is written as an empty cell."""
        if not self.steps:
            self._spool.add(["step", *row])
        cells = ("" if math.isnan(value) else round(value, 6) for value in row.values())
        self._spool.add([self.steps, *cells])
        moving = any(row[name] for name in row if name.startswith("command"))
        self._stopped &= not (moving and self._stood)
        self._stood = self._stopped and not moving
        self._errors.append(math.nan if self._stopped else row["error_mm"])
        self._unseen += not row["seen"]
        self.duration = row["time"]

    def note_stop(self, fault: Fault) -> None:
        """Note that a check has stopped the arm. Until it moves again, no step is scored."""
        if not self._stopped:
            self._stopped = True
            self._stops.append(f"Stopped at step {self.steps}: {fault.reason}")
            if self.duration:
                suspect = min(math.ceil(fault.age * self.steps / self.duration), self.steps)
                self._errors[self.steps - suspect :] = array.array("f", [math.nan] * suspect)

    def close(self) -> None:
        self._spool.close()
        if self._file is not None:
            self._file.close()

    def _write(self, rows: list[list[object]]) -> None:
        if self._file is None:  # only now, so that a run that fails to start overwrites nothing
            self._file = self._path.open("w", newline="")
        csv.writer(self._file).writerows(rows)
        self._file.flush()

    def error_mm(self, first_step: int) -> float:
        """Return the mean error from `first_step` on, over the steps in which it is known."""
        errors = np.array(self._errors[first_step:])
        known = errors[np.isfinite(errors)]
        return float(known.mean()) if known.size else math.nan

    def summary(self) -> str:
        """Return the score of the run's second half, by when most of the learning is done."""
        half = self.steps // 2
        error = self.error_mm(half)
        score = "unknown" if math.isnan(error) else f"{error:.1f} mm"
        scored = (
            f"Tracking error: {score} over steps {half} to {self.steps}; "
            f"target unseen in {self._unseen} of {self.steps} steps"
        )
        return "\n".join([scored, *self._stops])
