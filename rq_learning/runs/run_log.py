"""The log of a tracking run: a CSV line for each step, and the run's score."""

import array
import csv
import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.safety.fault import Fault
from rq_learning.spool import Spool
from rq_learning.tracking.task import Task

POSITION = "position of "  # it heads the column that names an axis, and keeps that name text
GOAL = "goal_"  # it heads the column of a feature's goal


class Row(NamedTuple):
    """One step. `truth` has the simulator's columns, and nothing on a real arm."""

    task: Task
    time: float
    observation: Floats
    command: Floats
    truth: Mapping[str, float]

    def cells(self) -> dict[str, float]:
        """Return the log's columns by name."""
        task, (values, positions) = self.task, self.task.split(self.observation)
        numbered = (f"command{number + 1}" for number in range(len(task.axes)))
        labels = (POSITION + label for label in task.labels[len(values) :])
        return {
            "time": self.time,
            "error_mm": 1000 * task.distance(self.observation),
            "seen": int(np.isfinite(values).all()),
            **dict(zip(map(str.lower, task.names), self.observation.tolist(), strict=True)),
            **dict(zip(numbered, self.command.tolist(), strict=True)),
            **{f"{point}_{axis}": math.nan for point in ("tip", "target") for axis in "xy"},
            **dict(zip(labels, positions.tolist(), strict=True)),
            **{GOAL + each.name.lower(): each.goal for each in task.features},
            **self.truth,
        }


class RunLog:
    """Writes steps as they come, so that a killed run keeps its log. `add` waits for no disk."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._errors = array.array("f")
        self._pixel_errors = array.array("f")  # only of a simulated arm in space
        self._unseen = 0
        self._stops: list[str] = []
        self._stopped = self._stood = False
        self.duration = 0.0  # [s] on the run's own clock
        self._file: TextIO | None = None
        self._spool = Spool(self._write)

    @property
    def steps(self) -> int:
        return len(self._errors)

    def add(self, step: Row) -> None:
        """Log one step. NaN is written as an empty cell."""
        row = step.cells()
        if not self.steps:
            self._spool.add(["step", *row])
        cells = ("" if math.isnan(value) else round(value, 6) for value in row.values())
        self._spool.add([self.steps, *cells])
        moving = bool(step.command.any())
        self._stopped &= not (moving and self._stood)
        self._stood = self._stopped and not moving
        self._errors.append(math.nan if self._stopped else row["error_mm"])
        if "error_px" in row:
            self._pixel_errors.append(row["error_px"])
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
            self._file = self._path.open("w", newline="", encoding="utf-8")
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
        if self._pixel_errors and not math.isnan(error):
            scored_steps = np.isfinite(self._errors[half:])
            score += f" ({np.nanmean(np.array(self._pixel_errors[half:])[scored_steps]):.1f} px)"
        scored = (
            f"Tracking error: {score} over steps {half} to {self.steps}; "
            f"target unseen in {self._unseen} of {self.steps} steps"
        )
        return "\n".join([scored, *self._stops])
