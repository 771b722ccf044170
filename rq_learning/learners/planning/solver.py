"""The quadratic program: the plan with the least sum of costs that keeps to every limit."""

import functools
from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from rq_learning.arrays import Floats
from rq_learning.learners.planning.costs import Cost
from rq_learning.learners.planning.limits import Limit


def best_plan(costs: Sequence[Cost], limits: Sequence[Limit]) -> Floats:
    """Return the flat plan. If the limits contradict each other, it is the one without them."""
    hessian, gradient = (functools.reduce(np.add, parts) for parts in zip(*costs, strict=True))
    rows, lower, upper = (np.concatenate(parts) for parts in zip(*limits, strict=True))
    scale = hessian.diagonal().max()
    factor = np.linalg.cholesky(hessian / scale + 1e-12 * np.eye(gradient.size))
    root = lapack.dtrtri(factor, lower=True)[0]
    free = root.T @ (root @ gradient) / -scale
    reached = rows @ free
    excess = np.concatenate([lower - reached, reached - upper])
    worst = excess.max()
    if worst <= 1e-9:
        return free
    # As a least-distance problem it is one call of scipy's NNLS (Lawson and Hanson, chapter 23).
    # That takes a fraction of a step, so a QP package would only add a compiled dependency.
    normals = root @ rows.T
    system = np.vstack([np.hstack([normals, -normals]), excess / worst])
    wanted = np.append(np.zeros(free.size), 1.0)
    residual = system @ nnls(system, wanted, maxiter=100 * free.size)[0] - wanted
    return free - worst * root.T @ residual[:-1] / residual[-1] if residual[-1] < -1e-14 else free
