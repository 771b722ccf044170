"""A box of states cut into equal hyperboxes."""

import itertools
import math
from collections.abc import Collection, Sequence

import numpy as np

from rq_learning.arrays import Floats, Indices
from rq_learning.errors import InputError

MAX_VALUES = 1 << 26  # 512 MiB of numbers on a grid, of which only the visited part is touched


def counts_per_dimension(counts: int | Sequence[int], dimensions: int, name: str) -> list[int]:
    """Return one count for each dimension, from one for all or one for each."""
    listed = [counts] if isinstance(counts, int) else list(counts)
    if len(listed) not in (1, dimensions):
        raise InputError(f"{name} must be one number or {dimensions}, not {listed}")
    return listed * (dimensions // len(listed))


def wrapping_axes(wrap: Collection[int], dimensions: int) -> list[bool]:
    """Return, for each dimension, whether `wrap` lists it."""
    if not set(wrap) <= set(range(dimensions)):
        raise InputError(f"wrap must list dimensions from 0 to {dimensions - 1}, not {wrap}")
    return [axis in wrap for axis in range(dimensions)]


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
        self.shape = tuple(shape)
        self.size = math.prod(shape)
        self.widths = (high - low) / shape
        wraps = wrapping_axes(wrap, low.size)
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


class Lattice(Grid):
    """A grid on the unit cube, whose cells' corners are the neighbouring states of Fig. 1."""

    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__(np.zeros(len(shape)), np.ones(len(shape)), shape)
        self._counts = np.array(shape)
        self._corners = np.array(list(itertools.product((0.0, 1.0), repeat=len(shape))))
        self._strides = np.cumprod([1, *(self._counts[:-1] + 1)])
        self._corner_offsets = self._corners.astype(np.intp) @ self._strides

    def neighbours(self, states: Floats) -> tuple[Indices, Floats]:
        """Return the numbers of the vertices round each state, and their squared distances.

        The unit of distance along each dimension is a cell's width.
        """
        position = states / self.widths  # as in `cell`, so that both round alike on an edge
        lowest = np.minimum(position.astype(np.intp), self._counts - 1)
        within = position - lowest
        # ‖x − c‖² = ‖x‖² + (1 − 2x)·c, as each coordinate of a corner c is 0 or 1.
        squares = (within**2).sum(axis=-1, keepdims=True) + (1 - 2 * within) @ self._corners.T
        return (lowest @ self._strides)[..., None] + self._corner_offsets, squares

    def corners(self, cells: Indices) -> Floats:
        """Return the vertices of each cell, with shape (cells, 2ᴺ, N)."""
        return self.centres(cells)[:, None] + (self._corners - 0.5) * self.widths
