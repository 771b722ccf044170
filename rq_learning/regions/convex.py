"""Convex clusters of states that are generated, extended and contracted. They may overlap."""

import math

import numpy as np

from rq_learning.arrays import Floats, Indices, NamedArrays
from rq_learning.errors import InputError
from rq_learning.regions.convex_hull import hull, hull_distance, innermost

MAX_DIMENSIONS = 24
# A cluster holds states this close to it, so that points and segments hold states too.
TOLERANCE = 1e-6


class ConvexClusters:
    """A list of convex hulls, in coordinates that the caller has scaled to about one.

    `members[c]` lists the vertices of cluster c as rows of `points`. A vertex keeps its row for as
    long as it lives, so a learner can keep its values in arrays of `capacity` rows. A row that is
    given up is used again.
    """

    def __init__(self, dimensions: int, max_clusters: int) -> None:
        if dimensions > MAX_DIMENSIONS:
            raise InputError(
                f"convex clusters work in at most {MAX_DIMENSIONS} dimensions, not {dimensions}; "
                "observe fewer, or use VoronoiQ"
            )
        self.max_clusters = max_clusters
        # Facets multiply with each vertex beyond a simplex's, and faster in more dimensions.
        self.max_vertices = 2 * dimensions + 4 if dimensions <= 6 else dimensions + 3
        self.capacity = max_clusters * self.max_vertices + 1
        self.points = np.zeros((self.capacity, dimensions))
        self.owners = np.full(self.capacity, -1)  # each row's cluster, or -1
        self.members: list[Indices] = []
        self._faces: list[Floats] = []
        self._stack: tuple[Floats, Indices] | None = None

    def __len__(self) -> int:
        return len(self.members)

    @property
    def full(self) -> bool:
        """Whether there is no room for another cluster."""
        return len(self) >= self.max_clusters

    def vertices(self, cluster: int) -> Floats:
        """Return a cluster's vertices, in the order of `members[cluster]`."""
        return self.points[self.members[cluster]]

    def gaps(self, state: Floats) -> Floats:
        """Return the height of `state` above each cluster's faces, in one matrix product.

        A gap is negative inside a cluster. Outside, it is a close lower bound on the distance.
        A batch of states gives a row of gaps for each.
        """
        if not self.members:
            return np.empty((*state.shape[:-1], 0))
        if self._stack is None:
            starts = np.cumsum([0] + [len(faces) for faces in self._faces[:-1]])
            self._stack = np.concatenate(self._faces).T.copy(), starts
        faces, starts = self._stack
        return np.maximum.reduceat(state @ faces[:-1] + faces[-1], starts, axis=-1)

    def holds(self, cluster: int, state: Floats) -> bool:
        """Return whether `state` lies in the cluster."""
        faces = self._faces[cluster]
        return bool((faces[:, :-1] @ state + faces[:, -1]).max() <= TOLERANCE)

    def distance(self, cluster: int, state: Floats) -> float:
        """Return the Euclidean distance to a cluster: 0 if it holds `state`."""
        return 0.0 if self.holds(cluster, state) else hull_distance(self.vertices(cluster), state)

    def nearest(self, state: Floats) -> tuple[int | None, float]:
        """Return the nearest cluster and its distance. Of several holders, the deepest wins."""
        gaps = self.gaps(state)
        best, shortest = None, math.inf
        for cluster in gaps.argsort(kind="stable").tolist():
            if gaps[cluster] >= shortest or shortest == 0:
                break
            distance = self.distance(cluster, state)
            if distance < shortest:
                best, shortest = cluster, distance
        return best, shortest

    def generate(self, state: Floats) -> int:
        """Append a cluster of one vertex, and return that vertex's row. Check `full` first."""
        if self.full:
            raise IndexError(f"there are already {self.max_clusters} clusters")
        row = self._place(state)
        self._append(np.array([row]))
        return row

    def extend(self, cluster: int, state: Floats) -> int | None:
        """Grow a cluster to hold `state`, and return the new vertex's row.

        Vertices that end up inside are given up. Nothing changes, and the result is None, if the
        state is held already or the cluster would have more than `max_vertices`; see `thin`.
        """
        if self.holds(cluster, state):
            return None
        row = self._place(state)
        rows = np.append(self.members[cluster], row)
        kept, faces = hull(self.points[rows])
        if len(kept) > self.max_vertices or kept[-1] != len(rows) - 1:
            return None
        self._reshape(cluster, rows[kept], faces if len(kept) == len(rows) else None)
        return row

    def thin(self, cluster: int) -> None:
        """Make room in a cluster at `max_vertices`, by giving up the vertex that matters least."""
        rows = self.members[cluster]
        if len(rows) == self.max_vertices:
            self._reshape(cluster, np.delete(rows, innermost(self.points[rows])))

    def contract(self, cluster: int, state: Floats) -> Indices:
        """Give up the vertices nearest to `state` until it is outside, and return their rows.

        A cluster that loses its last vertex is removed. The rows' `points` stay readable until
        the next `generate` or `extend`.
        """
        rows = self.members[cluster]
        order = ((self.points[rows] - state) ** 2).sum(axis=1).argsort(kind="stable")
        dropped = 0
        while self.holds(cluster, state):
            dropped += 1
            if dropped == len(rows):
                self.remove(cluster)
                break
            self._reshape(cluster, np.delete(rows, order[:dropped]))
        return rows[order[:dropped]]

    def remove(self, cluster: int) -> None:
        """Delete a cluster. Those after it move up by one."""
        self.owners[self.members.pop(cluster)] = -1
        self.owners[self.owners > cluster] -= 1
        del self._faces[cluster]
        self._stack = None

    def arrays(self) -> NamedArrays:
        """Return the clusters for a policy file."""
        rows = np.concatenate([np.empty(0, np.intp), *self.members])
        sizes = np.array([len(members) for members in self.members], np.intp)
        return {"cluster_sizes": sizes, "vertex_rows": rows, "vertex_points": self.points[rows]}

    def restore(self, arrays: NamedArrays) -> None:
        """Invert `arrays` on an empty partition."""
        sizes, rows = (arrays[name].astype(np.intp) for name in ("cluster_sizes", "vertex_rows"))
        points = arrays["vertex_points"]
        if not (
            sizes.ndim == rows.ndim == 1
            and len(sizes) <= self.max_clusters
            and ((sizes >= 1) & (sizes <= self.max_vertices)).all()
            and ((rows >= 0) & (rows < self.capacity)).all()
            and sizes.sum() == len(rows) == len(np.unique(rows))
            and points.shape == (len(rows), self.points.shape[1])
            and np.isfinite(points).all()
        ):
            raise ValueError("the clusters' arrays do not fit together")
        self.points[rows] = points
        for members in np.split(rows, sizes.cumsum())[:-1]:
            self._append(members)

    def _place(self, state: Floats) -> int:
        row = int(self.owners.argmin())
        self.points[row] = state
        return row

    def _append(self, rows: Indices) -> None:
        self.members.append(rows)
        self._faces.append(np.empty(0))
        self._reshape(len(self) - 1, rows)

    def _reshape(self, cluster: int, rows: Indices, faces: Floats | None = None) -> None:
        self.owners[self.members[cluster]] = -1
        self.owners[rows] = cluster
        self.members[cluster] = rows
        self._faces[cluster] = hull(self.points[rows])[1] if faces is None else faces
        self._stack = None
