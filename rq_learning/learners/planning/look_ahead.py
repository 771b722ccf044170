"""Planning: the actions within their limits that keep the predicted features nearest the goal."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from rq_learning.arrays import Floats
from rq_learning.learners.planning.response import Response, convolution

# Beyond its own doubt, the gain is taken to be off by this share.
_MISMATCH = 0.06
# Among plans that do equally well, the one that moves least wins.
_EFFORT = 1e-3
_CAUTION = 2.0


class LocalModel(NamedTuple):
    """What happens near one state: A(q)Δf = drift + A(q)H(q)a·gain."""

    gain: Floats  # by (action, feature)
    drift: Floats
    doubt: Floats  # covariance of one feature's (gain, drift)


class LookAhead:
    """The linear maps from past and planned steps to future features, for one `Response`."""

    def __init__(self, response: Response, horizon: int) -> None:
        steps, memory = horizon + response.delay, response.impulse.size - 1
        order = response.whitener.size - 1
        # Columns run through time, from the oldest remembered step to the last predicted one.
        whiten = convolution(response.whitener, order + steps, order + steps)[order:]
        drive = convolution(response.action_filter(), memory + steps, memory + steps)[memory:]
        accumulate = np.linalg.inv(whiten[:, order:]).cumsum(axis=0)
        # The plan's last action is held to the end.
        hold = np.eye(horizon)[np.minimum(np.arange(steps), horizon - 1)]
        self._from_changes = -accumulate @ whiten[:, :order][:, ::-1]
        self._from_drift = accumulate.sum(axis=1)[:, None]
        self._past_drive, self._plan_drive = drive[:, :memory][:, ::-1], drive[:, memory:] @ hold
        self._from_actions = accumulate @ self._past_drive
        self._from_plan = accumulate @ self._plan_drive
        self._products = np.stack(
            [
                self._from_plan.T @ self._from_plan,
                self._plan_drive.T @ self._plan_drive,
                np.eye(horizon),
            ],
            axis=-1,
        )

    def plan(
        self, model: LocalModel, error: Floats, changes: Floats, actions: Floats, limits: Floats
    ) -> tuple[Floats, Floats]:
        """Return the best plan's first action and its predicted errors. The past is newest first.

        The cost is the expected squared error, so doubt about the gain makes the plan gentle.
        """
        gain, size = model.gain, len(model.gain)
        coasting = (
            error
            + self._from_changes @ changes
            + self._from_actions @ actions @ gain
            + self._from_drift * model.drift
        )
        square = gain @ gain.T
        caution = _CAUTION * error.size * model.doubt[:-1, :-1] + _MISMATCH**2 * square
        effort = (_EFFORT * square.trace() / size + 1e-30) * np.eye(size)
        blocks = self._products @ np.array([square, caution, effort]).reshape(3, -1)
        horizon = len(blocks)
        hessian = blocks.reshape(horizon, horizon, size, size).transpose(0, 2, 1, 3)
        gradient = (
            self._from_plan.T @ coasting @ gain.T
            + self._plan_drive.T @ self._past_drive @ actions @ caution
        )
        plan = box_minimum(
            hessian.reshape(gradient.size, -1), gradient.ravel(), *np.tile(limits, horizon)
        ).reshape(horizon, size)
        return plan[0], coasting + self._from_plan @ plan @ gain


def box_minimum(hessian: Floats, gradient: Floats, low: Floats, high: Floats) -> Floats:
    """Return the x in [low, high] that minimises ½xᵀ·hessian·x + gradientᵀ·x."""
    free = np.linalg.solve(hessian, -gradient)
    excess = np.concatenate([low - free, free - high])
    worst = excess.max()
    if worst <= 0:
        return free
    # As a least-distance problem it takes one call of NNLS (Lawson and Hanson, chapter 23), which
    # is many times quicker than scipy's bounded solvers.
    root = np.linalg.inv(np.linalg.cholesky(hessian / hessian.diagonal().max()))
    system = np.vstack([np.hstack([root, -root]), excess / worst])
    wanted = np.append(np.zeros(free.size), 1.0)
    residual = system @ nnls(system, wanted, maxiter=100 * free.size)[0] - wanted
    return np.clip(free - worst * root.T @ residual[:-1] / residual[-1], low, high)
