"""A flat arm with a spare joint, some of whose poses lose the target for an untold reason."""

import dataclasses
import math
from typing import Any

import gymnasium as gym
import numpy as np

from rq_learning.arrays import Floats
from rq_learning.envs.tracking import Vector
from rq_learning.errors import InputError
from rq_learning.robot.axis import Axis
from rq_learning.safety.limits import TOP_SPEED
from rq_learning.settings import Settings, setting
from rq_learning.sim.rig import Rig
from rq_learning.sim.target import Target
from rq_learning.tracking.task import Task

HAZARDS = ("none", "chance", "glare", "hiding", "cable")
LINKS = np.array([0.28, 0.22, 0.15])  # [m]
LIMITS = np.array([[-1.6, -2.6, -2.6], [3.6, 2.6, 2.6]])  # [rad]
HOME = np.array([0.6, 1.1, 0.9])  # [rad]; it reaches the middle of the target's range
# The ranges that a hazard's place is drawn from [rad].
_PLACES = {"glare": (2.0, 3.2), "hiding": (-0.4, 0.6), "cable": (0.0, 0.3)}
_CAMERA_DISTANCE = 0.8  # [m] from the middle of the target's range to a camera at the side
_MIDDLE = np.array([0.0, 0.4])  # [m]
_CLEARANCE = 0.2  # [rad] between an episode's first pose and the hazard
_START_SPREAD = 0.3  # [rad] of each joint round `HOME`, before the tip goes to the target
_CHANCE = 1 / 300  # of a loss in each step
_START_ATTEMPTS = 1000


@dataclasses.dataclass(frozen=True)
class SpareJointSettings(Settings):
    """The hazard and its sizes."""

    hazard: str = setting("glare", "What loses the target", choices=HAZARDS)
    hazard_seed: int = setting(0, "Draws where the hazard is", 0)
    hazard_width: float = setting(0.35, "Range of headings that dazzle or hide [rad]", 0, 1)
    episode_steps: int = setting(200, "Steps after which an episode is cut off", 1)


def link_vectors(joints: Floats) -> Floats:
    """Return each link from its joint to its end [m], one a row."""
    headings = joints.cumsum()
    return LINKS[:, None] * np.column_stack([np.cos(headings), np.sin(headings)])


def tip_jacobian(joints: Floats) -> Floats:
    """Return ∂tip/∂joints [m/rad]."""
    x, y = link_vectors(joints)[::-1].cumsum(axis=0)[::-1].T
    return np.array([-y, x])


class SpareJointEnv(gym.Env[Vector, Vector]):
    """Three joints keep the tip over the SCARA's wandering target, at ten steps a second.

    It observes ΔPx, ΔPy [m] and the joints' angles. The reward is Eq. 19, or −1 for the step that
    loses the target, which ends the episode. The target is lost outside the view, and by

    - `glare`: while the camera on the last link faces a lamp;
    - `hiding`: while the last link lies between the target and a fixed camera at the side;
    - `cable`: only as a consequence. The shoulder stops long before its stated limit;
    - `chance`: about every 30 s, whatever the pose.
    """

    def __init__(self, **settings: Any) -> None:
        self.settings, self.rig = SpareJointSettings.from_mapping(settings), Rig()
        axes = (
            Axis(f"joint{number}", lower=lower, upper=upper, velocity=TOP_SPEED)
            for number, (lower, upper) in enumerate(LIMITS.T.tolist(), 1)
        )
        self.task = Task(self.rig.features, tuple(axes))
        self.step_duration = self.task.period
        spaces: Any = self.task.spaces
        self.observation_space, self.action_space = spaces
        hazard, self._stops = self.settings.hazard, LIMITS.copy()
        self._place = np.random.default_rng(self.settings.hazard_seed).uniform(
            *_PLACES.get(hazard, (0, 0))
        )
        if hazard == "cable":
            self._stops[0, 0] = self._place

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        # The target has its own stream, so that every policy meets the same path for a seed.
        path_rng = np.random.default_rng(self.np_random.integers(2**63))
        for _ in range(_START_ATTEMPTS):
            self._target, self._steps = Target(self.rig, path_rng), 0
            self.joints = self._reaching(HOME + path_rng.uniform(-1, 1, 3) * _START_SPREAD)
            free = ((self._stops[0] < self.joints) & (self.joints < self._stops[1])).all()
            if free and self._clearance() > _CLEARANCE and self.task.length(self._offset()) < 0.01:
                return self._observation(), {"error": self.task.length(self._offset())}
        raise InputError(f"no pose is clear of a hazard {self.settings.hazard_width:g} rad wide")

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        before, period = self._offset(), self.task.period
        velocities = np.asarray(action, dtype=np.float64).clip(-TOP_SPEED, TOP_SPEED)
        self.joints = (self.joints + period * velocities).clip(*self._stops)
        self._target.advance(period)
        self._steps += 1
        offset = self._offset()
        lost = bool(np.abs(offset).max() > self.rig.half_view or self._clearance() < 0)
        lost |= self.settings.hazard == "chance" and self.np_random.random() < _CHANCE
        reward = -1.0 if lost else self.task.reward(before, offset)
        truncated = not lost and self._steps >= self.settings.episode_steps
        return self._observation(), reward, lost, truncated, {"error": self.task.length(offset)}

    def camera_from_base(self, joints: Floats) -> Floats:
        """Return the matrix that turns a vector in the base's plane into image axes."""
        heading = 0.0 if self.settings.hazard == "hiding" else joints.sum()
        return np.array(
            [[math.cos(heading), math.sin(heading)], [math.sin(heading), -math.cos(heading)]]
        )

    def _offset(self) -> Floats:
        away = self._target.position - link_vectors(self.joints).sum(axis=0)
        return self.camera_from_base(self.joints) @ away

    def _observation(self) -> Vector:
        seen = self._offset() + self.np_random.normal(0, self.rig.noise, 2)
        space: Any = self.observation_space
        return self.task.joined(seen, self.joints).astype(np.float32).clip(space.low, space.high)

    def _clearance(self) -> float:
        """Return how far [rad] the last link's heading is from those that lose the target."""
        if self.settings.hazard == "glare":
            worst = self._place
        elif self.settings.hazard == "hiding":
            bearing = np.array([math.cos(self._place), math.sin(self._place)])
            x, y = self._target.position - _MIDDLE - _CAMERA_DISTANCE * bearing
            worst = math.atan2(y, x)  # the line of sight
        else:
            return math.inf
        apart = math.remainder(self.joints.sum() - worst, math.tau)
        return abs(apart) - self.settings.hazard_width / 2

    def _reaching(self, joints: Floats) -> Floats:
        """Return the pose near `joints` whose tip is at the target, by damped Newton steps."""
        for _ in range(12):
            jacobian = tip_jacobian(joints)
            away = self._target.position - link_vectors(joints).sum(axis=0)
            joints = joints + jacobian.T @ np.linalg.solve(
                jacobian @ jacobian.T + 0.005 * np.eye(2), away
            )
        return joints
