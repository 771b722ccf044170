"""`ScaraTracking-v0`: keep a wandering target in the centre of a camera on an arm."""

import dataclasses
import math
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from rq_learning.errors import InputError
from rq_learning.robot import scara
from rq_learning.safety.limits import TOP_SPEED
from rq_learning.settings import require_known, setting
from rq_learning.sim import kinematics
from rq_learning.sim.backend import Backend, KinematicArm
from rq_learning.sim.rig import Rig
from rq_learning.sim.scene import Scene
from rq_learning.tracking.task import CONTROL_PERIOD, Task, progress_reward

Vector = NDArray[np.float32]


@dataclasses.dataclass(frozen=True)
class TrackingSettings(Rig):
    """The rig's options, and the task's."""

    backend: str = setting(
        "kinematic", "pybullet adds dynamics and rendered frames", choices=("kinematic", "pybullet")
    )
    max_velocity: float = setting(TOP_SPEED, "Largest action [rad/s]", 0.01, 6)
    period: float = setting(CONTROL_PERIOD, "Length of a step [s]", 0.016, 0.5)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.keep != ("centre",):
            raise InputError("the SCARA's ball shows only its centre; ArmTracking-v0 keeps more")


class TrackingEnv(gym.Env[Vector, Vector]):
    """Observes ΔPx, ΔPy [m], θ1, θ2 [rad]; takes two joint velocities [rad/s].

    Keyword arguments are the fields of `TrackingSettings`. `info["error"]` is the true ‖ΔP‖ [m].
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / CONTROL_PERIOD)}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        if render_mode is not None:
            require_known(render_mode, self.metadata["render_modes"], "render_mode")
        self.render_mode = render_mode
        self.rig = TrackingSettings.from_mapping(settings)
        axes = (
            axis._replace(velocity=self.rig.max_velocity) for axis in scara.scara_axes().values()
        )
        self.task = Task(self.rig.features, tuple(axes), self.rig.period)
        self.step_duration = self.rig.period
        self.task_description = self.task.described()  # for the policy file
        spaces: Any = self.task.spaces
        self.observation_space, self.action_space = spaces
        self._largest_move = scara.largest_move(
            self.rig.link_lengths, self.rig.max_velocity * self.rig.period
        )
        self._world: Any = None
        self.arm: Backend = (
            self._bullet_world() if self.rig.backend == "pybullet" else KinematicArm(self.rig)
        )

    def turn_camera(self, angle: float) -> None:
        """Turn the camera by `angle` [rad] about its line of sight, as a bump would."""
        yaw = math.remainder(self.rig.camera_yaw + angle, math.tau)
        self.arm.rig = self.rig = dataclasses.replace(self.rig, camera_yaw=yaw)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        # The target has its own stream, so that every policy meets the same path for a seed.
        path_rng = np.random.default_rng(self.np_random.integers(2**63))
        self.scene = Scene(self.arm, self.task.period, path_rng, self.np_random)
        observation, self._error, _ = self._look()
        return observation, {"error": self._error}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        command = np.asarray(action, dtype=np.float64)
        if command.shape != self.action_space.shape or not math.isfinite(sum(command.tolist())):
            raise InputError(f"an action must be two finite joint velocities, not {action!r}")
        self.scene.command(command.clip(-self.rig.max_velocity, self.rig.max_velocity))
        self.scene.advance(self.task.period)
        before = self._error
        observation, self._error, lost = self._look()
        reward = progress_reward(before, self._error, self._largest_move)
        return observation, reward, lost, False, {"error": self._error}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        world = self._bullet_world()
        if world is not self.arm:
            world.place(self.arm.joints)
        return world.overview(self.scene.target.position)

    def close(self) -> None:
        if self._world is not None:
            self._world.close()

    def _bullet_world(self) -> Any:
        if self._world is None:
            # PyBullet and OpenCV load only for those who ask for them.
            from rq_learning.sim.world import World

            self._world = World(self.rig)
        return self._world

    def _look(self) -> tuple[Vector, float, bool]:
        """Return the observation, the true error, and whether the target is lost."""
        true = kinematics.target_offset(self.rig, self.arm.joints, self.scene.target.position)
        seen = self.arm.measure(self.scene.target.position)
        lost = seen is None or max(map(abs, true.tolist())) > self.rig.half_view
        offset = self.scene.late(true if seen is None else seen) + self.scene.noise()
        observation = self.task.joined(offset, self.arm.joints).astype(np.float32)
        space: Any = self.observation_space
        return observation.clip(space.low, space.high), math.hypot(*true), lost
