"""Reading a run's log: a CSV file of numbers whose first column is `step`."""

import csv
import math
from array import array
from pathlib import Path

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError

_WORDS = {"": math.nan, "true": 1.0, "false": 0.0}


def read_log(path: Path) -> dict[str, Floats]:
    """Return the columns by name. An empty or infinite cell becomes NaN."""
    cells, line_number = array("d"), 1
    with open(path, newline="", encoding="utf-8-sig") as file:
        lines = csv.reader(file)
        try:
            header = [name.strip() for name in next(lines, [])]
            if header[:1] != ["step"]:
                raise ValueError("its first column must be headed 'step'")
            for line in filter(None, lines):
                line_number = lines.line_num
                if len(line) == len(header):
                    cells.extend(map(_number, line))
                # A run that was killed leaves half a last line.
                elif len(line) > len(header) or any(lines):
                    raise ValueError(f"{len(line)} cells under {len(header)} headings")
        except (csv.Error, ValueError) as error:
            reason = "it is not UTF-8 text" if isinstance(error, UnicodeError) else error
            raise InputError(f"{path} is not a run's log (line {line_number}: {reason})") from None
    if not cells:
        raise InputError(f"the log {path} has no rows yet")
    table = np.array(cells).reshape(-1, len(header))
    return dict(zip(header, np.where(np.isfinite(table), table, np.nan).T, strict=True))


def _number(cell: str) -> float:
    word = cell.strip().lower()
    return _WORDS[word] if word in _WORDS else float(cell)
