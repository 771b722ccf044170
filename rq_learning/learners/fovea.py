"""What a goal gives the model-free learners: a view of the state that is finest at the goal."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.settings import Settings, SettingsT, setting


@dataclass(frozen=True)
class GoalSettings(Settings):
    """Options of a model-free learner that may be told its goal. Without one, they are idle."""

    with_goal: ClassVar[Mapping[str, Any]] = {}  # the defaults that a goal changes

    goal: dict[int, float] | None = setting(
        None, "The value that each observation index should reach; it changes some defaults"
    )
    fovea: float = setting(
        0.3, "Regions are 4 times as wide this far from the goal as at it [half ranges]", 0.01, 1e3
    )
    least_exploration: float = setting(
        0.2, "The share of exploration that is left at the goal; 1 explores alike everywhere", 0, 1
    )
    mirror: bool = setting(
        True, "Also learn each step's mirror image about the goal, with the opposite Box action"
    )

    @classmethod
    def from_mapping(cls: type[SettingsT], values: Mapping[str, Any]) -> SettingsT:
        """Build from names that a user typed, with the defaults for a goal if there is one."""
        defaults = getattr(cls, "with_goal", {}) if values.get("goal") else {}
        return super().from_mapping({**defaults, **values})  # type: ignore[misc, no-any-return]


class Fovea:
    """Magnifies the goal's surroundings, within the same bounds. Without a goal it does nothing.

    An offset e from the goal [half ranges] shows at x = e·(1 + c) / (‖e‖ + c) from the middle,
    where c is the setting `fovea`. All other observations shrink toward their middle, to `context`.
    """

    def __init__(
        self, settings: GoalSettings, low: Floats, high: Floats, context: float = 1.0
    ) -> None:
        goal = settings.goal or {}
        for index, value in goal.items():
            if not 0 <= index < low.size:
                raise InputError(
                    f"goal names observation {index}, but they run from 0 to {low.size - 1}"
                )
            # The margin lets a goal lie on a bound that float32 has rounded.
            if abs(2 * value - low[index] - high[index]) > 1.001 * (high[index] - low[index]):
                raise InputError(
                    f"the goal of observation {index} must be between {low[index]:g} and "
                    f"{high[index]:g}, not {value:g}"
                )
        self._settings, self._context, self._bounds = settings, context, (low, high)
        self.mirrors = bool(goal) and settings.mirror
        self.features = np.isin(np.arange(low.size), list(goal))
        self._middle, self._half = (low + high) / 2, (high - low) / 2
        self._centre = np.array([goal.get(i, middle) for i, middle in enumerate(self._middle)])

    def magnified(self, observation: Floats) -> Floats:
        """Return the observation as the regions see it."""
        if not self._settings.goal:
            return observation
        radius, offset = self._settings.fovea, (observation - self._centre) / self._half
        zoom = (1 + radius) / (math.hypot(*offset[self.features].tolist()) + radius)
        return self._middle + self._half * offset * np.where(self.features, zoom, self._context)

    def observations(self, magnified: Floats) -> Floats:
        """Invert `magnified` for rows. What lies beyond every observation ends on a bound."""
        if not self._settings.goal:
            return magnified
        radius, shown = self._settings.fovea, (magnified - self._middle) / self._half
        lengths = np.linalg.norm(shown[..., self.features], axis=-1, keepdims=True)
        shrink = radius / np.maximum(1 + radius - lengths, 1e-9)
        offsets = shown * np.where(self.features, shrink, 1 / self._context)
        return (self._centre + self._half * offsets).clip(*self._bounds)

    def exploration(self, magnified: Floats) -> float:
        """Return the share of exploration to use: ‖x‖², from `least_exploration` to 1.

        Near the goal, exploration would be most of the error. Far off, a wrong action must soon
        be found out, wherever and whenever that happens; so it does not fade with time.
        """
        if not self._settings.goal:
            return 1.0
        shown = (magnified - self._middle) / self._half
        square = float(np.square(shown[self.features]).sum())
        return min(max(square, self._settings.least_exploration), 1.0)

    def mirrored(self, magnified: Floats) -> Floats:
        """Return the state that is as far from the goal on its other side."""
        return np.where(self.features, 2 * self._middle - magnified, magnified)
