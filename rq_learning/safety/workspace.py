"""Safety in space: the tool's top speed, and a box that it stays in."""

import contextlib
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.safety.limits import REACTION_TIME
from rq_learning.settings import Settings, setting

if TYPE_CHECKING:  # it loads PyBullet, which an arm of two joints does without
    from rq_learning.robot.chain import Chain

FEW_JOINTS = 2  # an arm of more has its tool limited
_BRAKING = 0.5  # [m/s²] that the tool is counted on to have
_MARGIN = 0.01  # [m] kept from each wall
_SPEED_SHARE = 0.96  # the Jacobian changes while a command is under way
_DAMPING = 1e-3  # [m/rad]


@dataclass(frozen=True)
class WorkspaceSettings(Settings):
    """The limits on the tool of an arm with more than two joints."""

    limit_tool: bool = setting(
        True, "With more than two joints, limit the tool's speed and place; it needs the URDF"
    )
    tool_link: str | None = setting(None, "The URDF's link for that; unset: the end of the chain")
    max_tool_speed: float = setting(0.25, "Top speed of the tool [m/s]", 0.005, 2)
    box_reach: float = setting(
        0.3, "How far the tool may go along each axis from where it was enabled [m]", 0.02, 10
    )
    box_lower: tuple[float, ...] | None = setting(
        None,
        "The least x, y and z of the tool in the URDF's root link, such as a table [m]",
        -99,
        99,
        length=3,
    )
    box_upper: tuple[float, ...] | None = setting(
        None, "The greatest x, y and z of the tool there [m]", -99, 99, length=3
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        lower, upper = self.walls
        if (upper - lower <= 2 * _MARGIN).any():
            raise InputError(
                f"box_lower {lower.tolist()} must lie below box_upper {upper.tolist()}"
            )

    @property
    def walls(self) -> Floats:
        return np.array([self.box_lower or [-math.inf] * 3, self.box_upper or [math.inf] * 3])

    def limits_tool(self, joints: tuple[str, ...]) -> bool:
        return self.limit_tool and len(joints) > FEW_JOINTS

    def workspace(self, urdf: str, joints: tuple[str, ...]) -> "Workspace":
        """Return the limits for the chain that holds `joints`."""
        from rq_learning.robot.chain import Chain, joints_carrying, moving_joints

        chain = moving_joints(urdf, joints)
        # Joints beyond ours carry the tool too.
        if self.tool_link is not None:
            chain = joints_carrying(urdf, self.tool_link)
        else:
            with contextlib.suppress(InputError):
                whole = moving_joints(urdf)
                chain = whole if set(chain) <= set(whole) else chain
        others = [name for name in chain if name not in joints]
        return Workspace(Chain(urdf, [*joints, *others], self.tool_link), len(joints), self)


class Workspace:
    """Limits the velocities of the chain's first `driven` joints; the others stand at `held`."""

    def __init__(self, chain: "Chain", driven: int, settings: WorkspaceSettings) -> None:
        self._chain, self._settings = chain, settings
        self.held_joints = chain.joints[driven:]
        self.held = np.zeros(len(self.held_joints))
        self.box: Floats | None = None  # its lower and upper corner [m]

    def __str__(self) -> str:
        reach, speed = self._settings.box_reach, self._settings.max_tool_speed
        return f"{self._chain.tool} within {reach:g} m at up to {speed:g} m/s"

    def look(self, position: Floats, gains: Floats) -> None:
        """Take the joints' positions and speeds per commanded speed. The first sets the box."""
        whole = np.concatenate([position, self.held])
        place = self._chain.pose(whole)[:3, 3]
        if self.box is None:
            lower, upper = self._settings.walls
            reach = self._settings.box_reach
            self.box = np.array(
                [np.maximum(place - reach, lower), np.minimum(place + reach, upper)]
            )
        jacobian = self._chain.jacobian(whole)[:3, : len(position)] * gains
        # The speed toward each wall, and the largest v with v·T + v²/2b ≤ the room before it.
        self._toward = np.vstack([-jacobian, jacobian])
        room = np.concatenate([place - self.box[0], self.box[1] - place]) - _MARGIN
        lag = _BRAKING * REACTION_TIME
        self._most = np.sqrt(lag**2 + 2 * _BRAKING * np.maximum(room, 0)) - lag

    def steered(self, command: Floats) -> Floats:
        """Return the nearest command that slides along the walls which it would hit."""
        command = command * self._speed_share(command)
        excess = self._toward @ command - self._most
        if (excess <= 0).all():
            return command
        rows = self._toward[excess > 0]
        normal = rows @ rows.T + _DAMPING**2 * np.eye(len(rows))
        return command - rows.T @ np.linalg.solve(normal, 1.01 * excess[excess > 0])

    def slowed(self, command: Floats) -> Floats:
        """Return the command, shortened until it keeps to the speed and the walls."""
        toward = self._toward @ command
        walls = (self._most + 1e-9) / np.maximum(toward, self._most + 1e-9)
        return command * min(self._speed_share(command), walls.min())

    def _speed_share(self, command: Floats) -> float:
        top = _SPEED_SHARE * self._settings.max_tool_speed
        return top / max(math.hypot(*self._toward[:3] @ command), top)
