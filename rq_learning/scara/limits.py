"""Limits on the joints' motion, and the commands that stay inside them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.scara.description import JointLimit

MARGIN = 0.03  # [rad] kept from each position limit
REACTION_TIME = 0.2  # [s] from the measured position until the arm begins to brake
# Plan to brake with this share of the allowed acceleration: the arm may be weaker than we are told.
BRAKING_SHARE = 0.2


class Limits(NamedTuple):
    """For each joint: position [rad], speed [rad/s] and acceleration [rad/s²]."""

    lower: Floats
    upper: Floats
    velocity: Floats
    acceleration: Floats

    @classmethod
    def tightest(
        cls, sources: Sequence[Sequence[JointLimit]], velocity: float, acceleration: float
    ) -> "Limits":
        """Combine the limits that each joint has from one or more sources."""
        lower = np.array([max(limit.lower for limit in joint) for joint in sources])
        upper = np.array([min(limit.upper for limit in joint) for joint in sources])
        speeds = np.array([min(limit.velocity for limit in joint) for joint in sources])
        if not ((upper - lower > 2 * MARGIN).all() and (speeds > 0).all()):
            raise InputError(
                f"the limits leave no room to move: from {lower.tolist()} to {upper.tolist()} rad, "
                f"at up to {speeds.tolist()} rad/s"
            )
        return cls(lower, upper, np.minimum(speeds, velocity), np.full(len(sources), acceleration))

    def allowed(self, command: Floats, position: Floats, gains: Floats) -> Floats:
        """Return the command, slowed to the top speed and to what can still stop before a limit.

        `gains` is each joint's speed per commanded speed, negative for a reversed motor.
        """
        command = within_speed(command, self.velocity)
        rising = command * gains > 0
        room = np.where(rising, self.upper - position, position - self.lower) - MARGIN
        # The largest v with v·T + v²/2b ≤ room.
        braking = BRAKING_SHARE * self.acceleration
        lag = braking * REACTION_TIME
        speed = np.sqrt(lag**2 + 2 * braking * np.maximum(room, 0)) - lag
        most = speed / np.maximum(np.abs(gains), 1)
        return command.clip(-most, most)

    def approached(self, current: Floats, wanted: Floats, duration: float) -> Floats:
        """Return the velocity nearest to `wanted` that `duration` [s] of acceleration reaches."""
        change = self.acceleration * duration
        return wanted.clip(current - change, current + change)


def within_speed(command: Floats, top: Floats) -> Floats:
    """Shorten the command until each joint is within `top`, keeping its direction."""
    share = (top / np.maximum(np.abs(command), top)).min()
    return (share * command).clip(-top, top)  # the clip only removes rounding
