"""Reading a run's log: a CSV file of numbers with a column `step`, also after a spreadsheet."""

import csv
import itertools
import math
import re
from array import array
from pathlib import Path
from typing import TextIO

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError

MAX_BYTES = 512 << 20
_LINES_ABOVE_HEADER = 20
_DELIMITERS = ",;\t|"
_WORDS = {"": math.nan, "#n/a": math.nan, "true": 1.0, "false": 0.0}
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def read_log(path: Path) -> dict[str, Floats]:
    """Return the columns by name, in order of step. An empty or infinite cell becomes NaN."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is too big: a log may have {MAX_BYTES >> 20} MiB at most")
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            names, cells = _read_table(file)
    except UnicodeError:
        raise InputError(
            f"{path} is no policy, and is not UTF-8 text; save a log as CSV UTF-8"
        ) from None
    except (csv.Error, ValueError) as error:
        raise InputError(f"{path} is not a run's log ({error})") from None
    if not cells:
        raise InputError(f"the log {path} has no rows yet")
    table = np.frombuffer(cells).reshape(-1, len(names))
    table[~np.isfinite(table)] = np.nan
    steps = table[:, names.index("step")]
    if (np.diff(steps) < 0).any():
        table = table[np.argsort(steps, kind="stable")]
    return dict(zip(names, table.T, strict=True))


def _read_table(file: TextIO) -> tuple[list[str], "array[float]"]:
    header, delimiter, header_line = _find_header(file)
    columns = {name: place for place, name in enumerate(header) if name}
    if len(columns) < sum(map(bool, header)):
        raise ValueError(f"line {header_line}: two columns have the same heading")
    needed, step = max(columns.values()) + 1, columns["step"]
    cells, numbers = array("d"), _Numbers()
    lines = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    rows = (row for row in lines if any(map(str.strip, row)))
    for row in rows:
        line = header_line + lines.line_num
        if len(row) < needed and next(rows, None) is None:
            break  # a run that was killed leaves half a last line
        if len(row) < needed or any(row[len(header) :]):
            raise ValueError(f"line {line}: {len(row)} cells under {len(header)} headings")
        if not row[step].strip():
            raise ValueError(f"line {line} has no step")
        cells.extend(numbers.read(row[place], line, name) for name, place in columns.items())
    numbers.require_one_reading()
    return list(columns), cells


def _find_header(file: TextIO) -> tuple[list[str], str, int]:
    """Return the headings, the delimiter and the line's number."""
    for number, line in enumerate(itertools.islice(file, _LINES_ABOVE_HEADER), 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = ["_".join(cell.lower().split()) for cell in cells]
            if "step" in header:
                return header, delimiter, number
    raise ValueError("it needs a column headed 'step'")


class _Numbers:
    """Reads a decimal point or a decimal comma, but never guesses that one groups thousands."""

    def __init__(self) -> None:
        self._has_point = self._has_decimal_comma = False
        self._first_comma: str | None = None
        self._first_text: dict[str, str] = {}
        self._with_numbers: set[str] = set()

    def read(self, cell: str, line: int, name: str) -> float:
        word = cell.strip().lower()
        if word in _WORDS:
            return _WORDS[word]
        try:
            number = float(word.replace(",", "."))
        except ValueError:
            problem = f"line {line}: {name} is {cell[:40]!r}, not a plain number"
            if name == "step" or word.lstrip("-")[:1].isdigit():
                raise ValueError(problem) from None
            self._first_text.setdefault(name, problem)
            return math.nan
        self._with_numbers.add(name)
        self._has_point = self._has_point or "." in word
        if "," in word:
            self._first_comma = self._first_comma or f"line {line}: {name} is {cell!r}"
            self._has_decimal_comma = self._has_decimal_comma or not _THOUSANDS.fullmatch(word)
        return number

    def require_one_reading(self) -> None:
        """Refuse what is in doubt. A column of nothing but text is someone's remarks."""
        for name, problem in self._first_text.items():
            if name in self._with_numbers or self._with_numbers == {"step"}:
                raise ValueError(problem)
        if self._first_comma and (self._has_point or not self._has_decimal_comma):
            raise ValueError(
                f"{self._first_comma}, and a comma or a point may group thousands in this file; "
                "save it with one decimal mark and no grouping"
            )
