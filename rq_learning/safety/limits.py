"""Limits on the joints' motion, and the commands that stay inside them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.robot.axis import METRES, RADIANS, Axis
from rq_learning.robot.urdf import lacks_range, narrowed_range
from rq_learning.settings import Settings, setting

TOP_SPEED = math.radians(50)  # [rad/s]
TOP_ACCELERATION = 10.0  # [rad/s²]
MARGIN = 0.03  # [rad] kept from each position limit
REACTION_TIME = 0.2  # [s] from the measured position until the arm begins to brake
# Plan to brake with this share of the allowed acceleration: the arm may be weaker than we are told.
BRAKING_SHARE = 0.2


class UnknownLimitsError(InputError):
    """Neither the robot description nor the parameters say how far a joint may go."""


class Limits:
    """The axes' limits as arrays, a column a joint."""

    ROWS = ("lower", "upper", "velocity", "acceleration")

    def __init__(self, axes: Iterable[Axis]) -> None:
        self.axes = tuple(axes)
        self.table = np.array([[getattr(axis, row) for axis in self.axes] for row in self.ROWS])
        self.lower, self.upper, self.velocity, self.acceleration = self.table
        self.scale = np.array([axis.scale for axis in self.axes])
        self.margin = MARGIN * self.scale

    @classmethod
    def from_table(cls, values: Sequence[float], labels: Sequence[str]) -> "Limits":
        """Invert `table`. Without a `column_label` among `labels`, all joints are revolute."""
        columns = np.reshape(values, (len(cls.ROWS), -1)).T.tolist()
        named = re.findall(rf"(?:^|, )(.+?) \[({RADIANS}|{METRES})\]", "".join(labels[1:]))
        if len(named) != len(columns):
            named = [(f"joint{number + 1}", RADIANS) for number in range(len(columns))]
        return cls(Axis(*names, *column) for names, column in zip(named, columns, strict=True))

    @property
    def column_label(self) -> str:
        return ", ".join(f"{axis.name} [{axis.unit}]" for axis in self.axes)

    def __len__(self) -> int:
        return len(self.axes)

    def __str__(self) -> str:
        return ", ".join(
            f"{axis.name} from {axis.lower:.3g} to {axis.upper:.3g} {axis.unit} "
            f"at up to {axis.velocity:.3g} {axis.unit}/s"
            for axis in self.axes
        )

    def stoppable_speed(self, room: Floats, delay: Floats) -> Floats:
        """Return the largest v that stops the margin short of `room`: v·T + v²/2b ≤ room.

        T is the reaction time, or more for a drive that is known to answer after `delay` [s].
        """
        braking = BRAKING_SHARE * self.acceleration
        lag = braking * np.maximum(REACTION_TIME, delay + REACTION_TIME / 2)
        return np.sqrt(lag**2 + 2 * braking * np.maximum(room - self.margin, 0)) - lag


@dataclass(frozen=True)
class LimitSettings(Settings):
    """The user's limits."""

    max_velocity: float = setting(TOP_SPEED, "Top speed of each joint [rad/s]", 0.01, 6)
    max_acceleration: float = setting(
        TOP_ACCELERATION, "Top acceleration of each joint [rad/s²]", 0.1, 200
    )
    max_linear_velocity: float = setting(
        0.1, "Top speed of a prismatic joint [m/s]; max_velocity holds for it too", 0.001, 2
    )
    max_linear_acceleration: float = setting(
        1.0, "Top acceleration of a prismatic joint [m/s²]; likewise", 0.01, 50
    )
    lower_limits: tuple[float, ...] | None = setting(
        None, "Lowest position of each joint [rad or m]; it can only narrow the URDF's", -13, 13
    )
    upper_limits: tuple[float, ...] | None = setting(
        None, "Highest position of each joint [rad or m]; it can only narrow the URDF's", -13, 13
    )
    prismatic_joints: tuple[str, ...] | None = setting(
        None, "The joints that slide, where no URDF says so"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.lower_limits is None) != (self.upper_limits is None):
            raise InputError("lower_limits and upper_limits must be set together")

    def limits(self, joints: Sequence[str], described: Mapping[str, Axis]) -> Limits:
        """Return, for each of `joints`, the tighter of these limits and the `described` ones."""
        lowers = self.lower_limits or [-math.inf] * len(joints)
        uppers = self.upper_limits or [math.inf] * len(joints)
        if not len(lowers) == len(uppers) == len(joints):
            raise InputError(
                f"lower_limits and upper_limits must each be a list of {len(joints)}, "
                f"one for each of joints {list(joints)}"
            )
        if strangers := set(self.prismatic_joints or ()) - set(joints):
            raise InputError(f"prismatic_joints {sorted(strangers)} are not among {list(joints)}")
        return Limits(
            self._axis(Axis(name, lower=lower, upper=upper), described)
            for name, lower, upper in zip(joints, lowers, uppers, strict=True)
        )

    def _axis(self, asked: Axis, described: Mapping[str, Axis]) -> Axis:
        name, remedy = asked.name, "or set lower_limits and upper_limits"
        if self.lower_limits is None and name not in described:
            has = f"has only {list(described)}" if described else "is missing"
            raise UnknownLimitsError(
                f"the limits of {name}: the robot description {has}; publish it there, {remedy}"
            )
        unit = METRES if name in (self.prismatic_joints or ()) else RADIANS
        asked = asked._replace(velocity=self.max_velocity, acceleration=self.max_acceleration)
        axis = narrowed_range(described.get(name, Axis(name, unit)), asked)
        if lacks_range(axis) and self.lower_limits is None:
            raise UnknownLimitsError(
                f"the limits of {name}: the robot description's <limit> runs from 0 to 0, as "
                f"exporters leave it; correct that, {remedy}"
            )
        if axis.unit == METRES:
            speed, acceleration = self.max_linear_velocity, self.max_linear_acceleration
            axis = axis.narrowed(Axis(name, velocity=speed, acceleration=acceleration))
        if axis.upper - axis.lower <= 2 * MARGIN * axis.scale:
            sources = {"the robot description": described.get(name), "the parameters": asked}
            ranges = [
                f"{each.lower:g} to {each.upper:g} in {source}"
                for source, each in sources.items()
                if each is not None and math.isfinite(each.lower)
            ]
            raise InputError(f"the limits of {name} leave no room to move: {', '.join(ranges)}")
        return axis


def within_speed(command: Floats, top: Floats) -> Floats:
    """Shorten the command until each joint is within `top`, keeping its direction."""
    share = (top / np.maximum(np.abs(command), top)).min()
    return (share * command).clip(-top, top)  # the clip only removes rounding
