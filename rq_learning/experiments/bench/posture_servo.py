"""The calibrated servo for `SpareJointEnv`, with a posture term in the null space."""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.envs.spare_joint import HOME, SpareJointEnv, link_vectors, tip_jacobian
from rq_learning.safety.limits import within_speed

_DAMPING = 1e-4  # [m²] of the least squares


class PostureServo:
    """q̇ = J⁺·(ΔP + the target's last move) / T + posture·(I − J⁺J)·(home − q), for a step T.

    It knows the links, the camera and the stated limits, but not the hazard. `posture` is in 1/s.
    """

    def __init__(self, env: SpareJointEnv, posture: float) -> None:
        self._env, self._posture = env, posture
        self.start_episode()

    def start_episode(self) -> None:
        self._last_target: Floats | None = None

    def act(self, observation: Floats) -> Floats:
        task = self._env.task
        offset, joints = task.split(np.asarray(observation, dtype=np.float64))
        away = self._env.camera_from_base(joints).T @ offset
        target = link_vectors(joints).sum(axis=0) + away
        move = 0.0 if self._last_target is None else target - self._last_target
        self._last_target, jacobian = target, tip_jacobian(joints)
        inverse = jacobian.T @ np.linalg.inv(jacobian @ jacobian.T + _DAMPING * np.eye(2))
        homeward = (np.eye(len(joints)) - inverse @ jacobian) @ (HOME - joints)
        command = inverse @ (away + 0.9 * move) / task.period + self._posture * homeward
        return within_speed(command, task.limits.velocity)
