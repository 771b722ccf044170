"""A Voronoi division whose centres move, split and merge."""

import math

import numpy as np

from rq_learning.arrays import Floats, Indices
from rq_learning.regions.voronoi_index import NearestIndex

# Added to each coordinate's variance, so that one which never changes counts for nothing.
LEAST_VARIANCE = 1e-5


class VoronoiDivision:
    """Every point of a `Chart` belongs to the nearest centre in `index`; at first there is one.

    Each coordinate is measured in its standard deviation over the points seen so far, so the
    division hardly depends on the bounds.
    """

    def __init__(self, size: int) -> None:
        self.index = NearestIndex(size)
        middle = np.eye(size)[-1:]
        self.restore(middle, np.vstack([middle, middle]))

    def __len__(self) -> int:
        return len(self.index)

    @property
    def centres(self) -> Floats:
        """The point at the centre of each element."""
        return self.index.points

    def restore(self, centres: Floats, moments: Floats) -> None:
        """Take these centres, and the coordinates' means and mean squares as two rows."""
        if centres.ndim != 2 or not len(centres) or moments.shape != (2, centres.shape[1]):
            raise ValueError(f"centres of shape {centres.shape}, moments of {moments.shape}")
        self.moments = np.array(moments)
        self.variances = moments[1] - moments[0] ** 2 + LEAST_VARIANCE
        self.variances[-1] = 0
        self._stretch = np.append(self.variances[:-1] ** -0.5, 0)
        self.index.replace(centres, self._stretch)

    def measure(self, points: Floats, share: float) -> None:
        """Take in points that make up `share` of all those seen."""
        moments = np.array([points.mean(axis=0), np.square(points).mean(axis=0)])
        self.restore(self.centres, self.moments + share * (moments - self.moments))

    def distances(self, points: Floats, elements: Indices) -> Floats:
        """Return how far each point is from that element's centre [standard deviations]."""
        return np.linalg.norm((points - self.centres[elements]) * self._stretch, axis=1)

    def move(self, targets: Floats, shares: Floats) -> None:
        """Move each centre its share of the way to its target."""
        self.index.replace(self.centres + shares[:, None] * (targets - self.centres), self._stretch)

    def split(self, element: int, covariance: Floats) -> None:
        """Halve an element across the longest axis of its points. The new half comes last."""
        variances, axes = np.linalg.eigh(covariance * np.outer(self._stretch, self._stretch))
        offset = axes[:, -1] * np.sqrt(self.variances) * math.sqrt(max(variances[-1], 0)) / 2
        self.index.add(self.centres[element] + offset)
        self.index.move(element, self.centres[element] - offset)

    def merge(self, element: int, into: int, share: float) -> None:
        """Delete `element`, whose space falls to its neighbours; the last one takes its number.

        The centre of `into` moves `share` of the way to the deleted one.
        """
        kept = self.centres[into]
        self.index.move(into, kept + share * (self.centres[element] - kept))
        self.index.remove(element)
