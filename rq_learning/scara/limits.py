"""Limits on the joints' motion, and the commands that stay inside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.scara.description import JointLimit, scara_limits
from rq_learning.scara.motor_gains import MotorGains
from rq_learning.scara.rig import TOP_SPEED
from rq_learning.settings import Settings, setting

MARGIN = 0.03  # [rad] kept from each position limit
REACTION_TIME = 0.2  # [s] from the measured position until the arm begins to brake
# Plan to brake with this share of the allowed acceleration: the arm may be weaker than we are told.
BRAKING_SHARE = 0.2
_NO_LIMIT = JointLimit(-np.inf, np.inf, np.inf)


@dataclass(frozen=True)
class LimitSettings(Settings):
    """The user's limits."""

    max_velocity: float = setting(TOP_SPEED, "Top speed of each joint [rad/s]", 0.01, 6)
    max_acceleration: float = setting(10.0, "Top acceleration of each joint [rad/s²]", 0.1, 200)
    lower_limits: tuple[float, ...] | None = setting(
        None, "Lowest angle of each joint [rad]; it can only narrow the URDF's", -13, 13, length=2
    )
    upper_limits: tuple[float, ...] | None = setting(
        None, "Highest angle of each joint [rad]; it can only narrow the URDF's", -13, 13, length=2
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.lower_limits is None) != (self.upper_limits is None):
            raise InputError("lower_limits and upper_limits must be set together")
        self.limits([None, None])

    def limits(self, described: Sequence[JointLimit | None]) -> "Limits":
        """Return the tighter of these and the `described` limits; with neither, the SCARA's."""
        if self.lower_limits is None or self.upper_limits is None:
            joints = [
                given or default for given, default in zip(described, scara_limits(), strict=True)
            ]
            lower, upper, speeds = np.transpose(joints)
        else:
            lower, upper, speeds = np.transpose([given or _NO_LIMIT for given in described])
            lower, upper = (
                np.maximum(lower, self.lower_limits),
                np.minimum(upper, self.upper_limits),
            )
        if not ((upper - lower > 2 * MARGIN).all() and (speeds > 0).all()):
            raise InputError(
                f"the joint limits leave no room to move: lower_limits {lower.tolist()}, "
                f"upper_limits {upper.tolist()}, speeds {speeds.tolist()}"
            )
        speeds = np.minimum(speeds, self.max_velocity)
        return Limits(lower, upper, speeds, np.full(2, self.max_acceleration))


class Limits(NamedTuple):
    """For each joint: position [rad], speed [rad/s] and acceleration [rad/s²]."""

    lower: Floats
    upper: Floats
    velocity: Floats
    acceleration: Floats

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


class Governor:
    """Turns a stream of wanted velocities into one that keeps to all the limits."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._motors = MotorGains(2)
        self.halt()

    def halt(self) -> None:
        """Note that the arm was stopped outright."""
        self._velocity = np.zeros(2)
        self._motors.interrupt()

    def step(self, wanted: Floats, position: Floats, duration: float) -> Floats:
        """Return the velocity to command, `duration` [s] after the last."""
        self._motors.add(self._velocity, duration, position)
        allowed = self.limits.allowed(wanted, position, self._motors.gains)
        change = self.limits.acceleration * duration
        self._velocity = allowed.clip(self._velocity - change, self._velocity + change)
        return self._velocity


def within_speed(command: Floats, top: Floats) -> Floats:
    """Shorten the command until each joint is within `top`, keeping its direction."""
    share = (top / np.maximum(np.abs(command), top)).min()
    return (share * command).clip(-top, top)  # the clip only removes rounding
