"""`ArmTracking-v0`: hold the view of a marker that moves in space, with any serial arm."""

import dataclasses
import math
from typing import Any

import gymnasium as gym
import numpy as np

from rq_learning.arrays import Floats
from rq_learning.envs.tracking import Vector
from rq_learning.errors import InputError
from rq_learning.safety.limits import TOP_SPEED
from rq_learning.safety.workspace import FEW_JOINTS
from rq_learning.settings import require_known, setting
from rq_learning.sim.spatial import lens
from rq_learning.sim.spatial.goal import angle_errors, pixel_error, usual_corners, usual_keep
from rq_learning.sim.spatial.overview import Overview
from rq_learning.sim.spatial.poses import relative
from rq_learning.sim.spatial.robots import Robot
from rq_learning.sim.spatial.scene import scene_class
from rq_learning.sim.spatial.settings import FRAME_SHAPE, ROBOTS, SpatialRig
from rq_learning.tracking.joint_history import JointHistory
from rq_learning.tracking.task import Task, progress_reward
from rq_learning.vision.detection import Detection
from rq_learning.vision.features import Feature

FRAME_RATE = 30


@dataclasses.dataclass(frozen=True)
class ArmTrackingSettings(SpatialRig):
    """The rig's options, and the task's."""

    robot: str = setting("panda", f"One of {', '.join(ROBOTS)}, or a URDF's path")
    camera_latency: float = setting(2 / FRAME_RATE, "How old a frame is on arrival [s]", 0, 2)
    max_velocity: float = setting(TOP_SPEED, "Largest action [rad/s]", 0.01, 6)
    corners: bool = setting(False, "Observe the corners [pixels], as a classical servo does")
    kinematics: bool = setting(True, "With more than two joints, `task.hints` has their screws")


class ArmTrackingEnv(gym.Env[Vector, Vector]):
    """Observes the features of `keep` and the joints' positions; takes their velocities, at 30 Hz.

    Keyword arguments are the fields of `ArmTrackingSettings`. By default `keep` is as much as
    the joints can hold. `info` has the true errors: `error` is the corners' mean distance from
    their goals [pixels], or the centre's if that is all it keeps; `distance` [m], `rotation`,
    `tilt` and `aim` [rad] are those of the marker's pose. An episode ends when the marker is lost.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": FRAME_RATE}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        if render_mode is not None:
            require_known(render_mode, self.metadata["render_modes"], "render_mode")
        self.render_mode = render_mode
        rig = ArmTrackingSettings.from_mapping(settings)
        self.robot = Robot(rig)
        keep = usual_keep(len(self.robot.joints))
        self.rig = rig = dataclasses.replace(rig, **{"keep": keep, **settings})
        self._goal = usual_corners(rig)
        axes = (
            axis._replace(velocity=min(axis.velocity, rig.max_velocity * axis.scale))
            for axis in self.robot.axes
        )
        in_space = rig.kinematics and len(self.robot.joints) > FEW_JOINTS
        screws = self.robot.chain.screws() if in_space else None
        self.task = Task(self._features(), tuple(axes), 1 / FRAME_RATE, screws=screws)
        self.step_duration = self.task.period
        self.task_description = self.task.described()  # for the policy file
        spaces: Any = self.task.spaces
        self.observation_space, self.action_space = spaces
        self._overview: Overview | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        # The marker has its own stream, so that every policy meets the same path for a seed.
        path_rng = np.random.default_rng(self.np_random.integers(2**63))
        kind = scene_class(self.rig)
        self.scene = kind(self.rig, self.robot, self.task.period, path_rng, self.np_random)
        self._values, self._history = np.zeros(len(self.task.features)), JointHistory()
        self._errors = self._true_errors()
        return self._look()[0], self._errors

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        command, top = np.asarray(action, dtype=np.float64), self.task.limits.velocity
        if command.shape != top.shape or not math.isfinite(sum(command.tolist())):
            raise InputError(f"an action must be {len(top)} finite velocities, not {action!r}")
        self.scene.command(command.clip(-top, top))
        self.scene.advance(self.task.period)
        before, self._errors = self._errors["error"], self._true_errors()
        observation, lost = self._look()
        largest_move = self.rig.focal_length * self.rig.max_velocity * self.task.period
        reward = progress_reward(before, self._errors["error"], largest_move)
        return observation, reward, lost, False, self._errors

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        self._overview = self._overview or Overview(self.scene)
        return self._overview.picture(self.scene)

    def close(self) -> None:
        self._overview = None

    def _features(self) -> tuple[Feature, ...]:
        features = self.rig.features
        if self.rig.corners:
            names = (f"{axis}{corner}" for corner in range(4) for axis in "uv")
            features = tuple(Feature(name, "px", 0.0, FRAME_SHAPE[1]) for name in names)
        goals = self._measured(np.array([self._goal] * (1 + self.rig.fixed_camera))).round(12)
        return tuple(
            each._replace(goal=goal) for each, goal in zip(features, goals.tolist(), strict=True)
        )

    def _measured(self, marks: Floats) -> Floats:
        if self.rig.corners:
            return (marks[0] - (marks[1] if self.rig.fixed_camera else lens.MIDDLE)).ravel()
        target, *tool = map(Detection.from_corners, marks)
        values = self.rig.measured(target, FRAME_SHAPE, *tool)
        if self.rig.mirrored and not tool:  # there the angle's goal would lie where it wraps
            wraps = [each.wraps for each in self.rig.features]
            values[wraps] = values[wraps] % math.tau - math.pi
        return values

    def _look(self) -> tuple[Vector, bool]:
        """Return the observation, and whether the marker is lost."""
        marks = self.scene.sighting()
        lost = not lens.in_view(marks)
        if not lost:
            self._values = self._measured(marks)
        observation = self.task.joined(self._values, self._joints()).astype(np.float32)
        space: Any = self.observation_space
        return observation.clip(space.low, space.high), lost

    def _joints(self) -> Floats:
        """Return the positions; slow readings are treated as the feature extractor does."""
        joints, now = self.scene.arm.joints, self.scene.time
        if self.rig.joint_state_rate is None:
            return joints
        for name, position in zip(self.robot.joints, joints.tolist(), strict=True):
            self._history.add(name, position, now, now)
        return self._history.positions(self.robot.joints, now)

    def _true_errors(self) -> dict[str, Any]:
        scene = self.scene
        goals = scene.corners[1] if self.rig.fixed_camera else self._goal
        error = pixel_error(self.rig, scene.corners[0], goals)
        errors = {
            "error": error if math.isfinite(error) else float(FRAME_SHAPE[1]),
            "distance": math.dist(scene.tip, scene.marker[:3, 3]),
        }
        if self.rig.fixed_camera:
            return errors
        return errors | angle_errors(relative(scene.marker, scene.camera), scene.goal)
