"""A box of states cut into equal hyperboxes."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from rq_learning.arrays import Floats, Indices
from rq_learning.errors import InputError


def counts_per_dimension(counts: int | Sequence[int], dimensions: int, name: str) -> list[int]:
    """Return one count for each dimension, from one for all or one for each."""
    listed = [counts] if isinstance(counts, int) else list(counts)
    if len(listed) not in (1, dimensions):
        raise InputError(f"{name} must be one number or {dimensions}, not {listed}")
    return listed * (dimensions // len(listed))


class Grid:
    """Numbers the cells in row-major order. A state out of bounds counts for the nearest cell.

    Args:
        low: The lowest corner.
        high: The highest corner.
        shape: The number of cells along each dimension.
        wrap: Dimensions whose two ends meet, such as bearings.
        centred: The middle of a wrapping dimension is a cell's centre, not an edge.
    """

    def __init__(
        self,
        low: Floats,
        high: Floats,
        shape: Sequence[int],
        wrap: Collection[int] = (),
        centred: bool = True,
    ) -> None:
        if not set(wrap) <= set(range(low.size)):
            raise InputError(f"wrap must list dimensions from 0 to {low.size - 1}, not {wrap}")
        self.shape = tuple(shape)
        self.size = math.prod(shape)
        self.widths = (high - low) / shape
        wraps = [axis in wrap for axis in range(low.size)]
        shifted = np.array(wraps) & (np.remainder(shape, 2) != centred)
        self.origin = low - shifted * self.widths / 2
        # Plain floats: for so few numbers a Python loop is several times faster than numpy.
        self._axes = list(
            zip(self.origin.tolist(), self.widths.tolist(), shape, wraps, strict=True)
        )

    def cell(self, state: Floats) -> int:
        """Return the number of the cell that holds `state`."""
        cell = 0
        for value, (origin, width, count, wraps) in zip(state.tolist(), self._axes, strict=True):
            index = math.floor((value - origin) / width)
            if not 0 <= index < count:
                index = index % count if wraps else 0 if index < 0 else count - 1
            cell = cell * count + index
        return cell

    def centres(self, cells: Indices) -> Floats:
        """Return the centre of each cell, one a row."""
        return self.origin + (np.transpose(np.unravel_index(cells, self.shape)) + 0.5) * self.widths
