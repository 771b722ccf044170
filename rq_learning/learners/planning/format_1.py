"""The steps that a goal planner's policy file of format 1 holds, to be learned again."""

from collections.abc import Iterator

import numpy as np

from rq_learning.arrays import Floats, NamedArrays
from rq_learning.learners.controller import Step


def stored_steps(arrays: NamedArrays, features: list[int], goal: Floats) -> Iterator[Step]:
    """Yield scaled steps, oldest first, truncated where the next does not follow.

    The file has a ring of rows: the state, with the features measured from the scaled `goal`; the
    features' changes; and the actions. The last two run back in time from that step.
    """
    states, changes, actions = (arrays[f"fit.{name}"] for name in ("states", "changes", "actions"))
    if not all(np.isfinite(each).all() for each in (states, changes, actions)):
        raise ValueError("the stored steps must be finite numbers")
    count = int(arrays["fit.count"])
    order = np.arange(max(count - len(states), 0), count) % len(states)
    states, changes, actions = states[order], changes[order, 0], actions[order, 0]
    states[:, features] += goal
    # Only a step that the next one follows tells where all of the state went.
    follows = np.abs(np.diff(states[:, features], axis=0) - changes[:-1]).max(axis=1) < 1e-9
    if len(features) == states.shape[1]:
        ends, follows, known = states + changes, np.append(follows, False), list(range(len(states)))
    else:
        ends, known = states[1:], np.flatnonzero(follows).tolist()
        follows = np.append(follows[1:], False)
    for row in known:
        yield Step(states[row], actions[row], 0.0, ends[row], truncated=not follows[row])
