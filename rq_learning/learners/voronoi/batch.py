"""The steps since the elements last learned, and their λ-returns."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rq_learning.arrays import Floats, Indices

Flags = NDArray[np.bool_]


class Batch(NamedTuple):
    """Steps in the order taken, one a row."""

    points: Floats
    actions: Indices
    rewards: Floats
    next_points: Floats
    terminated: Flags
    truncated: Flags

    @classmethod
    def of(cls, steps: list[tuple[Any, ...]], size: int) -> "Batch":
        """Stack steps, each given as this class's fields, whose points have `size` coordinates."""
        points, actions, rewards, after, terminated, truncated = (
            zip(*steps, strict=True) if steps else [()] * len(cls._fields)
        )
        return cls(
            np.array(points, np.float64).reshape(len(steps), size),
            np.array(actions, np.intp),
            np.array(rewards, np.float64),
            np.array(after, np.float64).reshape(len(steps), size),
            np.array(terminated, bool),
            np.array(truncated, bool),
        )

    def traced(self, errors: Floats, decay: float) -> Floats:
        """Return each λ-return less its value: e(t) = δ(t) + decay · e(t + 1), with decay = γλ.

        A trace stops at an episode's end, and where the next step began somewhere else.
        """
        follows = np.append((self.points[1:] == self.next_points[:-1]).all(axis=1), False)
        decays = decay * (follows & ~self.terminated & ~self.truncated)
        total, totals = 0.0, []
        for error, carried in zip(errors[::-1].tolist(), decays[::-1].tolist(), strict=True):
            total = error + carried * total
            totals.append(total)
        return np.array(totals[::-1])
