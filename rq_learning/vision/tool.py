"""The mark on the tool that a fixed camera sees. Features are then the target's less the tool's."""

import math
from dataclasses import dataclass, replace

from rq_learning.errors import InputError
from rq_learning.settings import setting
from rq_learning.vision.settings import DetectorSettings

_NEAREST_HUE = 30.0  # [°] between two patches that can be told apart


@dataclass(frozen=True)
class ToolSettings(DetectorSettings):
    """What to follow and, for a fixed camera, what with."""

    tool_hue: float | None = setting(
        None, "The camera is fixed, and sees a patch of this hue on the tool [°]", 0, 360
    )
    tool_aruco_id: int | None = setting(
        None, "The camera is fixed, and sees this marker on the tool", 0, 9999
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tool_hue is not None and self.tool_aruco_id is not None:
            raise InputError("the tool has one mark: set tool_hue or tool_aruco_id, not both")
        if self.target == "aruco" and self.tool_aruco_id == self.aruco_id:
            raise InputError(f"tool_aruco_id must differ from aruco_id, {self.aruco_id}")
        by_colour = self.target in ("colour", "color")
        gap = math.inf if self.tool_hue is None else math.remainder(self.tool_hue - self.hue, 360)
        if by_colour and abs(gap) < _NEAREST_HUE:
            raise InputError(f"tool_hue must be {_NEAREST_HUE:g}° or more from hue, {self.hue:g}")

    @property
    def tool_mark(self) -> DetectorSettings | None:
        """The settings that find the tool; None if the camera rides on the arm."""
        if self.tool_hue is not None:
            return replace(self, target="colour", hue=self.tool_hue, tool_hue=None)
        if self.tool_aruco_id is not None:
            return replace(self, target="aruco", aruco_id=self.tool_aruco_id, tool_aruco_id=None)
        return None
