"""Writing results down: CSV, Markdown tables, and medians with their spread."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Row = Mapping[str, Any]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# A bracket only makes a link when another follows it, and "_" inside a word is plain.
_MARKUP = re.compile(r"[\\`*|<>&~]|(?<=\])[(\[]|(?<![a-z0-9])_|_(?![a-z0-9])")


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    """Write a line for each row. Text that a spreadsheet would run gets a leading apostrophe."""
    columns = _columns(rows)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_inert, columns))
        writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)


def markdown_table(rows: Sequence[Row]) -> str:
    """Return a table headed by the rows' keys. Cells are plain text: markup is escaped."""
    columns = _columns(rows)
    lines: list[list[Any]] = [columns, ["---"] * len(columns)]
    lines += [[row.get(column) for column in columns] for row in rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def grouped(rows: Sequence[Row], *columns: str) -> dict[tuple[Any, ...], list[Row]]:
    """Return the rows that agree in `columns`, by those values, in order of first appearance."""
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[column] for column in columns), []).append(row)
    return groups


def number(value: float, decimals: int = 1) -> str:
    """Format a figure. Infinity stands for a threshold that was never reached."""
    return "never" if value == math.inf else f"{value:,.{decimals}f}"


def spread(values: ArrayLike, decimals: int = 1) -> str:
    """Return "median (least to greatest)", or just the figure if all agree."""
    runs = np.asarray(values, dtype=np.float64)
    least, median, most = (number(x, decimals) for x in (runs.min(), np.median(runs), runs.max()))
    return median if least == most else f"{median} ({least} to {most})"


def _columns(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def _inert(value: Any) -> Any:
    is_formula = isinstance(value, str) and value.lstrip(" \n").startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def _cell(value: Any) -> str:
    text = "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
