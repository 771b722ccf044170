"""The tracking task: one description for the env, the nodes, bags, plots and the policy file."""

import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from rq_learning.arrays import Floats
from rq_learning.learners.spaces import Spaces
from rq_learning.robot import scara
from rq_learning.robot.axis import RADIANS, Axis
from rq_learning.safety.limits import Limits
from rq_learning.vision.features import Feature

TRACKING = "rq_learning/ScaraTracking-v0"
CONTROL_PERIOD = 0.1  # [s] of the papers' learners
EVERY_FRAME = 1 / 60  # [s]; a slower camera sets the pace
UNNAMED = ""  # the name of an axis in a file that does not say


def observation_names(features: Sequence[Feature], joints: int) -> tuple[str, ...]:
    """Return the names on `tracking/features`, where positions are numbered in the task's order."""
    return (*(each.name for each in features), *(f"theta{n + 1}" for n in range(joints)))


def progress_reward(distance_before: float, distance_after: float, largest_move: float) -> float:
    """Eq. 19, negated so that approach is rewarded: (‖ΔP‖ before − ‖ΔP‖ after) / K."""
    return (distance_before - distance_after) / largest_move


@dataclasses.dataclass(frozen=True)
class Task:
    """Bring the features to their goals by the axes' velocities, once a `period` [s].

    An observation is the features' values, NaN while unseen, and then the axes' positions.
    """

    features: tuple[Feature, ...]
    axes: tuple[Axis, ...]
    period: float = CONTROL_PERIOD
    taught: bool = False  # whether the goals were shown by the user
    # Of the joints, if they are known and carry the camera; see `twists.py`.
    screws: dict[int, tuple[float, ...]] | None = dataclasses.field(default=None, hash=False)

    @functools.cached_property
    def limits(self) -> Limits:
        return Limits(self.axes)

    @property
    def joints(self) -> tuple[str, ...]:
        return tuple(axis.name for axis in self.axes)

    @property
    def names(self) -> tuple[str, ...]:
        return observation_names(self.features, len(self.axes))

    @property
    def labels(self) -> tuple[str, ...]:
        """The name and unit of each part of an observation, for people."""
        parts: list[Feature | Axis] = [*self.features, *self.axes]
        return tuple(
            f"{part.name or name} [{part.unit}]"
            for part, name in zip(parts, self.names, strict=True)
        )

    @property
    def goal(self) -> dict[int, float]:
        """The features' goals by their index in an observation."""
        return {index: feature.goal for index, feature in enumerate(self.features)}

    @property
    def hints(self) -> dict[str, Any]:
        """All that a learner may be told: its goal, where its axes are, and J's coordinates."""
        hints = {"goal": self.goal, "positions": list(range(len(self.features), len(self.names)))}
        if not self.screws:
            return hints
        angles = [index for index, each in enumerate(self.features) if each.unit == RADIANS]
        return {**hints, "screws": self.screws, "orientations": angles}

    @property
    def spaces(self) -> Spaces:
        """The bounds of observations and actions."""
        scales, limits = self._columns[1], self.limits
        # A learner needs bounds, so an endless joint counts as one turn each way.
        ends = np.nan_to_num([limits.lower, limits.upper], neginf=-math.tau, posinf=math.tau)
        low, high = np.hstack([[-scales, scales], ends]).astype(np.float32)
        top = limits.velocity.astype(np.float32)
        return Spaces(Box(low, high), Box(-top, top))

    def aimed_at(self, goals: Floats, taught: bool) -> "Task":
        """Return the task with other goals."""
        pairs = zip(self.features, goals.tolist(), strict=True)
        features = tuple(feature._replace(goal=goal) for feature, goal in pairs)
        return dataclasses.replace(self, features=features, taught=taught)

    def split(self, observation: Floats) -> tuple[Floats, Floats]:
        """Return the features' values and the axes' positions, of one observation or of rows."""
        return observation[..., : len(self.features)], observation[..., len(self.features) :]

    def joined(self, values: Floats, positions: Floats) -> Floats:
        """Invert `split`."""
        return np.concatenate([values, positions], axis=-1)

    def offset(self, observation: Floats) -> Floats:
        """Return how far each feature is from its goal, the short way round if it wraps."""
        goals, scales, wraps = self._columns
        offset = self.split(observation)[0] - goals
        return offset - wraps * 2 * scales * np.round(offset / (2 * scales))

    def error(self, observation: Floats) -> Floats:
        """Return the offset in the features' scales: ±1 is an edge of the view."""
        return self.offset(observation) / self._columns[1]

    def distance(self, observation: Floats) -> float:
        """Return the length of the offset; NaN while unseen."""
        return self.length(self.offset(observation))

    def length(self, offset: Floats) -> float:
        """Return an offset's length in the first feature's unit, each counted by its scale."""
        scales = self._columns[1]
        return math.hypot(*offset * (scales[0] / scales))

    def reward(self, before: Floats, after: Floats) -> float:
        """Eq. 19 from features alone. K only sets the scale, so the SCARA's serves any arm."""
        step_angle = self.limits.velocity.max() * self.period
        largest_move = scara.largest_move(scara.link_lengths(), step_angle)
        return progress_reward(self.distance(before), self.distance(after), largest_move)

    def described(self) -> dict[str, Any]:
        """Return the task as JSON values. A limit that does not exist is left out."""

        def fields(part: Feature | Axis) -> dict[str, Any]:
            return {k: v for k, v in part._asdict().items() if v not in (math.inf, -math.inf)}

        features, axes = (list(map(fields, parts)) for parts in (self.features, self.axes))
        parts = {"features": features, "axes": axes, "period": self.period, "taught": self.taught}
        return parts | ({"screws": list(self.screws.items())} if self.screws else {})

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> "Task":
        """Invert `described`."""
        return cls(
            tuple(Feature(**each) for each in description["features"]),
            tuple(Axis(**each) for each in description["axes"]),
            description["period"],
            description.get("taught", False),
            {joint: tuple(screw) for joint, screw in description.get("screws", ())} or None,
        )

    @functools.cached_property
    def _columns(self) -> Floats:
        return np.array([(each.goal, each.scale, each.wraps) for each in self.features]).T
