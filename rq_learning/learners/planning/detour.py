"""The way out for an elbow that has bent the wrong way, and reached its limit there.

Every short plan stays, since the error must first grow. But det J changes sign further in, and past
that fold the same axis works the other way. While J's slopes are not known, nearly parallel effects
of the axes hint at a fold. Since that is a guess, it has three tries to reach the goal.
"""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.planning.episode import Episode
from rq_learning.learners.planning.jacobian import LocalJacobian
from rq_learning.learners.planning.layout import Layout

# All in half ranges.
_AT_LIMIT, _LENGTH = 0.04, 0.45  # of an axis: from its limit, and of a detour
_STUCK, _ESCAPING = 0.1, 0.9  # of the error

_PARALLEL = 0.65  # the sine of the angle between the axes' effects, near a fold
_GROWING = 1.05  # of det J over a detour; slopes that are not yet known leave it as it is
_SPEED = 0.6  # of the top speed
_TRIES = 3  # a J that is still rough can lead straight back across the fold


def update(episode: Episode, layout: Layout, local: LocalJacobian, travel: Floats) -> None:
    """Count `travel` off the episode's detour, or begin one."""
    error, left = episode.state[layout.features] - layout.goal, episode.detour
    if np.abs(error).max() > _ESCAPING:
        left[:] = 0
    elif left.any():
        left[:] = np.where(left * (left - travel) > 0, left - travel, 0)
    elif np.abs(error).max() < _STUCK:
        episode.detoured[...] = 0
    elif episode.detoured < _TRIES:
        gaps = np.abs(layout.bounds - episode.state)[:, layout.positions]
        for end, axis in np.argwhere(gaps < _AT_LIMIT).tolist():
            inward = (1 - 2 * end) * _LENGTH * layout.travel_per_position * np.eye(2)[axis]
            here, there = np.linalg.det([local.value, local.at(layout.moved(local.state, inward))])
            parallel = abs(here) < _PARALLEL * np.linalg.norm(local.value, axis=1).prod()
            folds = here * there < (_GROWING * here**2 if parallel else 0)
            if folds and np.linalg.solve(local.value.T, error) @ inward > 0:
                left[:], episode.detoured[...] = inward, episode.detoured + 1


def speeds_on(detour: Floats, speeds: Floats, gains: Floats, top: Floats) -> Floats:
    """Return the lowest and highest commands, which leave an axis on a detour no choice."""
    return np.where(detour, _SPEED * top * np.sign(detour * gains), speeds)
