"""The coordinates in which Voronoi elements measure distance."""

import math
from collections.abc import Collection

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.regions.grid import wrapping_axes


class Chart:
    """Turns a state into a point, so that plain Euclidean distance is right for every dimension.

    A dimension's range becomes -1/2 to 1/2, and a state beyond it counts as on the bound. A
    dimension that wraps becomes two coordinates, on a circle of circumference 1. The last
    coordinate is always 1, so that an affine function of the point is a dot product.
    """

    def __init__(self, low: Floats, high: Floats, wrap: Collection[int] = ()) -> None:
        self._wraps = wrapping_axes(wrap, low.size)
        self._middle, self._span = (low + high) / 2, high - low
        self._axes = list(zip(self._middle.tolist(), self._span.tolist(), self._wraps, strict=True))
        self.size = low.size + sum(self._wraps) + 1
        self._last: tuple[list[float], Floats] = [], np.empty(0)

    def point(self, state: Floats) -> Floats:
        """Return the state's point. The same state twice running gives the very same array."""
        values = state.tolist()
        if values != self._last[0]:
            # Plain floats: for so few numbers a Python loop is several times faster than numpy.
            point: list[float] = []
            for value, (middle, span, wraps) in zip(values, self._axes):  # noqa: B905
                share = (value - middle) / span
                if wraps:
                    angle = share * math.tau
                    point += math.cos(angle) / math.tau, math.sin(angle) / math.tau
                else:
                    point.append(-0.5 if share < -0.5 else 0.5 if share > 0.5 else share)
            point.append(1.0)
            self._last = values, np.array(point)
        return self._last[1]

    def states(self, points: Floats) -> Floats:
        """Return the state nearest to each point, one a row."""
        columns = iter(points.T)
        shares = [
            np.angle(next(columns) + 1j * next(columns)) / math.tau if wraps else next(columns)
            for wraps in self._wraps
        ]
        return self._middle + np.transpose(shares).clip(-0.5, 0.5) * self._span
