"""The twist of an arm's tool in its own frame: coordinates in which a wrist camera's J is fixed.

A twist is (velocity, spin). With each joint's screw Sᵢ, its twist while all joints are at zero,
joint i of n gives the twist exp(−qₙ·ad Sₙ)···exp(−qᵢ₊₁·ad Sᵢ₊₁)·Sᵢ.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from rq_learning.arrays import Floats

LEVER = 0.3  # [m] at which a turn of the tool counts as much as a shift
_CROSS = np.cross(np.eye(3), np.eye(3)[:, None])  # the matrix of a cross product with each axis
# ad S for each unit twist.
_BRACKETS = np.concatenate([np.kron([[0, 1], [0, 0]], _CROSS), np.kron(np.eye(2), _CROSS)])


class Twists:
    """`screws` maps each joint's index to its screw [m, rad], in order from the base out."""

    def __init__(self, screws: Mapping[int, Sequence[float]]) -> None:
        self._inwards = list(screws)[::-1]
        self._screws = np.array([screws[joint] for joint in range(len(screws))])
        self._screws[:, :3] /= LEVER
        self._brackets = np.tensordot(self._screws, _BRACKETS, 1)
        self._squares = self._brackets @ self._brackets
        self._turning = self._screws[:, 3:].any(axis=1)
        depths = np.argsort(list(screws))
        self._beyond = (depths[:, None] < depths)[..., None]

    def at(self, positions: Floats) -> Floats:
        """Return each joint's twist as a row, with the velocity in levers."""
        # Rodrigues' formula. For a sliding joint the square is zero.
        sines = np.where(self._turning, np.sin(positions), positions)[:, None, None]
        steps = (1 - np.cos(positions))[:, None, None] * self._squares - sines * self._brackets
        twists, adjoint = np.empty_like(self._screws), np.eye(6)
        for joint in self._inwards:
            twists[joint] = adjoint @ self._screws[joint]
            adjoint += adjoint @ steps[joint]
        return twists

    def derivatives(self, twists: Floats) -> Floats:
        """Return ∂twistᵢ/∂qⱼ by (i, j, 6): ad twistᵢ·twistⱼ if joint j lies beyond i, or else 0."""
        brackets = (twists @ _BRACKETS.reshape(6, -1)).reshape(-1, 6, 6)
        return self._beyond * (twists @ brackets.swapaxes(1, 2))
