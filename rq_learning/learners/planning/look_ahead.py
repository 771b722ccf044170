"""Planning: the actions within their limits that keep the predicted features nearest the goal."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from rq_learning.arrays import Floats
from rq_learning.learners.planning.response import Response, convolution, ramped

# Beyond its own doubt, the gain is taken to be off by this share, and by more if effects come
# late: their timing is then apt to jitter.
_MISMATCH, _LATE_MISMATCH = 0.04, 0.3
# The change of action in a step for which the lag of a ramping motor is linearised.
_TYPICAL_RISE = 0.4
# Among plans that do equally well, the one that moves least wins.
_EFFORT = 1e-3


class LocalModel(NamedTuple):
    """What happens near one state: A(q)Δf = drift + drive·gain."""

    gain: Floats  # by (action, feature)
    drift: Floats
    doubt: Floats  # covariance of one feature's (gain, drift)


class LookAhead:
    """The linear maps from past and planned steps to future features, for one `Response`."""

    def __init__(self, response: Response, horizon: int, limits: Floats) -> None:
        steps, memory = horizon + response.delay, response.impulse.size - 1
        order, self._ramp = response.whitener.size - 1, response.ramp
        # Columns run through time, from the oldest remembered step to the last predicted one.
        whiten = convolution(response.whitener, order + steps, order + steps)[order:]
        drive = convolution(response.action_filter(), memory + steps, memory + steps)[memory:]
        self._accumulate = np.linalg.inv(whiten[:, order:]).cumsum(axis=0)
        self._from_changes = -whiten[:, :order][:, ::-1]
        # A ramping motor spends part of each step near its last level. The last action is held.
        behind = min(_TYPICAL_RISE * self._ramp / 2, 0.5)
        means = convolution(np.array([1 - behind, behind]), steps + 1, steps + 1)[1:]
        hold = np.eye(horizon + 1)[np.minimum(np.arange(steps + 1), horizon)]
        planned = drive[:, memory:] @ means @ hold
        self._past_drive = drive[:, :memory][:, ::-1]
        self._level_drive, self._plan_drive = planned[:, :1], planned[:, 1:]
        self._from_plan = self._accumulate @ self._plan_drive
        squares = [matrix.T @ matrix for matrix in (self._from_plan, self._plan_drive)]
        self._squares = np.stack([*squares, np.eye(horizon)], axis=-1)
        self._mismatch = (_MISMATCH + _LATE_MISMATCH * min(response.lateness, 1)) ** 2
        # Limits hold on each action and, if the motor ramps, on each change of action.
        size = horizon * limits.shape[1]
        self._limited, self._limits = np.eye(size), np.tile(limits, horizon)
        if self._ramp:
            rises = np.eye(size) - np.eye(size, k=-limits.shape[1])
            self._limited = np.vstack([self._limited, rises])
            self._limits = np.hstack([self._limits, np.outer([-1, 1], np.ones(size)) / self._ramp])

    def plan(
        self, model: LocalModel, error: Floats, changes: Floats, actions: Floats
    ) -> tuple[Floats, Floats]:
        """Return the best plan's first action and its predicted errors. The past is newest first.

        The cost is the expected squared error, so doubt about the gain makes the plan gentle.
        """
        gain, size, horizon = model.gain, len(model.gain), len(self._squares)
        means, levels = ramped(actions, self._ramp)
        under_way, limits = self._past_drive @ means, self._limits
        if self._ramp:
            under_way, limits = under_way + self._level_drive * levels[0], limits.copy()
            limits[:, horizon * size : (horizon + 1) * size] += levels[0]
        coasting = error + self._accumulate @ (
            self._from_changes @ changes + under_way @ gain + model.drift
        )
        square = gain @ gain.T
        caution = error.size * model.doubt[:-1, :-1] + self._mismatch * square
        effort = (_EFFORT * square.trace() / size + 1e-30) * np.eye(size)
        blocks = self._squares @ np.array([square, caution, effort]).reshape(3, -1)
        hessian = blocks.reshape(horizon, horizon, size, size).transpose(0, 2, 1, 3)
        gradient = self._from_plan.T @ coasting @ gain.T + self._plan_drive.T @ under_way @ caution
        plan = limited_minimum(
            hessian.reshape(gradient.size, -1), gradient.ravel(), self._limited, limits
        ).reshape(horizon, size)
        return plan[0], coasting + self._from_plan @ plan @ gain


def limited_minimum(hessian: Floats, gradient: Floats, limited: Floats, limits: Floats) -> Floats:
    """Minimise ½xᵀ·hessian·x + gradientᵀ·x, with limited·x between the two rows of `limits`."""
    free = np.linalg.solve(hessian, -gradient).astype(np.float64, copy=False)
    reached = limited @ free
    excess = np.concatenate([limits[0] - reached, reached - limits[1]])
    worst = excess.max()
    if worst <= 1e-9:
        return free
    # As a least-distance problem it takes one call of NNLS (Lawson and Hanson, chapter 23), which
    # is many times quicker than scipy's bounded solvers.
    root = np.linalg.inv(np.linalg.cholesky(hessian / hessian.diagonal().max()))
    normals = root @ limited.T
    system = np.vstack([np.hstack([normals, -normals]), excess / worst])
    wanted = np.append(np.zeros(free.size), 1.0)
    residual = system @ nnls(system, wanted, maxiter=100 * free.size)[0] - wanted
    return free - worst * root.T @ residual[:-1] / residual[-1]
