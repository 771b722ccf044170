"""Finding the nearest of a changing set of points."""

import math
import operator
from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from rq_learning.arrays import Floats, Indices

# Scanning this many points, by one matrix product, costs half as much as one call into the tree.
SCAN_LIMIT = 2048


class NearestIndex:
    """A `Chart`'s points, numbered from 0: whole blocks in a k-d tree, the newest in a flat list.

    The tree stands in for the paper's MD tree. It is rebuilt at the first look-up after a block
    fills up, or after one of its points moves or goes.

    Args:
        size: Coordinates of a point, of which the last is 1.
        boxes: Distance is the largest difference along an axis, not the Euclidean one.
        block: Points in a block.
    """

    def __init__(self, size: int, boxes: bool = False, block: int = SCAN_LIMIT) -> None:
        self._boxes, self._block = boxes, block
        self._norm = math.inf if boxes else 2
        self._distance = _largest_difference if boxes else math.dist
        self._tree: cKDTree | None = None
        self._settled = 0  # how many points are the tree's
        self._store = np.empty((0, size))
        self._loose_store = np.empty((size, block))
        self.replace(self._store)

    def __len__(self) -> int:
        return len(self.points)

    def replace(self, points: Floats, stretch: Floats | None = None) -> None:
        """Hold these points instead. `stretch` multiplies the differences along each axis."""
        if points.shape[1:] != self._store.shape[1:]:
            raise ValueError(f"points of shape {points.shape}")
        self._store, self._stretch = np.array(points, dtype=np.float64, order="C"), stretch
        self._changed(len(points), first=0)

    def add(self, point: Floats) -> None:
        """Give a point the next number."""
        number = len(self)
        if number == len(self._store):
            self._store = np.vstack([self._store, np.empty((number + 1, point.size))])
        self._store[number] = point
        self._changed(number + 1, first=number)

    def move(self, number: int, point: Floats) -> None:
        """Put a point elsewhere."""
        self._store[number] = point
        self._changed(len(self), first=number)

    def remove(self, number: int) -> None:
        """Drop a point. The last one takes its number."""
        self._store[number] = self.points[-1]
        self._changed(len(self) - 1, first=0)

    def nearest(self, point: Floats, limit: float = math.inf) -> int | None:
        """Return the number of the nearest point, or None if none is within `limit`."""
        found = self._in_tree(self._stretched(point), limit) if self._settled else []
        if self._loose.size:
            closeness = self._box_closeness(point) if self._boxes else point @ self._loose
            found.append(self._settled + int(closeness.argmax()))
        if limit == math.inf and len(found) == 1:
            return found[0]
        best, coordinates = None, self._stretched(point).tolist()
        for number in found:
            distance = self._distance(coordinates, self._stretched(self._store[number]).tolist())
            if distance <= limit:
                best, limit = number, distance
        return best

    def nearest_each(self, points: Floats) -> Indices:
        """Return `nearest` for each row. There must be a point to find."""
        if self._settled or self._boxes:
            return np.array([self.nearest(point) for point in points], np.intp)
        return (points @ self._loose).argmax(axis=1)

    def neighbours(self) -> Indices:
        """Return, for each of two or more points, the nearest other one."""
        points = self._stretched(self.points)
        first, second = cKDTree(points).query(points, 2, p=self._norm)[1].T
        # Where two points coincide, either may come first.
        return np.where(first == np.arange(len(self)), second, first)

    def _stretched(self, points: Floats) -> Floats:
        return points if self._stretch is None else points * self._stretch

    def _in_tree(self, point: Floats, limit: float) -> list[int]:
        if self._tree is None:
            settled = self._stretched(self.points[: self._settled])
            self._tree = cKDTree(settled, leafsize=64, balanced_tree=False)
        if limit == math.inf:
            return [int(self._tree.query(point, p=self._norm)[1])]
        # A ball costs half as much as a bounded `query`.
        within: list[int] = self._tree.query_ball_point(point, limit, self._norm)
        return within

    def _box_closeness(self, point: Floats) -> Floats:
        return -abs(self._loose[:-1] - self._stretched(point)[:-1, None]).max(axis=0)

    def _changed(self, count: int, first: int) -> None:
        """Bring the look-ups up to date with `count` points, new from number `first` on."""
        self.points = self._store[:count]
        self._settled = count - count % self._block
        if first < self._settled:
            self._tree = None
        self._loose = self._loose_store[:, : count - self._settled]
        start = max(first, self._settled)
        fresh, columns = (
            self._stretched(self.points[start:]),
            self._loose[:, start - self._settled :],
        )
        # |x - c|² is least where x·c - |c|²/2 is greatest; x's last coordinate, 1, takes that term.
        columns[:] = (fresh if self._boxes else self._stretched(fresh)).T
        columns[-1] = np.square(fresh[:, :-1]).sum(axis=1) / -2


def _largest_difference(one: Sequence[float], other: Sequence[float]) -> float:
    return float(max(map(abs, map(operator.sub, one, other))))
