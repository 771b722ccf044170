"""The geometry of one convex hull, flat ones included: points, segments and coplanar sets."""

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import ConvexHull

from rq_learning.arrays import Floats, Indices

# A set that is thinner than this along an axis counts as flat there.
_FLAT = 1e-7


def hull(points: Floats) -> tuple[Indices, Floats]:
    """Return which points are vertices, and faces (n, −b): n·x ≤ b in the hull, with ‖n‖ = 1.

    The faces include a box along the principal axes. It closes a flat hull from both sides, and
    it keeps the height above the faces close to the true distance beyond a sharp corner.
    """
    whitened, spreads, axes = np.linalg.svd(points - points.mean(axis=0))
    rank = int((spreads > _FLAT).sum())
    normals = [axes, -axes]
    if rank == 0:
        vertices = np.array([0])
    elif rank == 1:
        vertices = np.array([whitened[:, 0].argmin(), whitened[:, 0].argmax()])
    else:
        # Qhull sees a round, full-dimensional set, joggled so that coplanar points cannot fail.
        found = ConvexHull(whitened[:, :rank], qhull_options="QJ")
        vertices = found.vertices
        facets = found.equations[:, :-1] / spreads[:rank] @ axes[:rank]
        normals.append(facets / np.linalg.norm(facets, axis=1, keepdims=True))
    outward = np.concatenate(normals)
    return np.sort(vertices), np.column_stack([outward, -(outward @ points.T).max(axis=1)])


def hull_distance(vertices: Floats, state: Floats) -> float:
    """Return the Euclidean distance from `state` to the hull of `vertices`."""
    # The minimum of ‖Σ wᵢ(vᵢ − s)‖² + (Σ wᵢ − 1)² over w ≥ 0 is a multiple of the nearest point's
    # convex weights.
    offsets = (vertices - state).T
    wanted = np.append(np.zeros(state.size), 1.0)
    weights, _ = nnls(np.vstack([offsets, np.ones(len(vertices))]), wanted, maxiter=1000)
    return float(np.linalg.norm(offsets @ weights) / weights.sum())


def innermost(vertices: Floats) -> int:
    """Return the vertex that sticks out least, measured in the set's own spread."""
    whitened, spreads, _ = np.linalg.svd(vertices - vertices.mean(axis=0), full_matrices=False)
    return int((whitened[:, spreads > _FLAT] ** 2).sum(axis=1).argmin())
