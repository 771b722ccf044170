"""Backlash: a link stands while its motor, which has the encoder, crosses the play between them.

The *slack* is the motor's travel less the link's, from −play/2 to play/2.
"""

import numpy as np

from rq_learning.arrays import Floats

PLAYS = np.array([0, 0.1, 0.2, 0.35, 0.6])  # that are looked for, in shares of the widest probe


def follow(slack: Floats, travel: Floats, play: Floats) -> Floats:
    """Return the link's travel for that of the motor, and update `slack` in place."""
    pulled = slack + travel
    slack[:] = np.minimum(np.maximum(pulled, -play / 2), play / 2)
    return pulled - slack
