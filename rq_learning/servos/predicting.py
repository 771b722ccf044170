"""A calibrated servo that knows the latency, and predicts the target with a Kalman filter."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats
from rq_learning.learners.env_calls import finite_vector
from rq_learning.servos.base import Servo
from rq_learning.settings import Settings, setting
from rq_learning.sim import kinematics

_FRAMES = 64  # a second at 60 Hz
_COASTING = 0.5  # [s] for which an unseen target is followed
_FIRST_COVARIANCE = np.diag([1.0, 1e5, 1e5])  # in units of the measurement noise's variance

# The memory: frames so far, time unseen, the usual step, the filter, and past (time, θ1, θ2).
_COUNT, _UNSEEN, _PACE = 0, 1, 2
_MEAN, _COVARIANCE, _PAST = slice(3, 9), slice(9, 18), slice(18, 18 + 3 * _FRAMES)


@dataclass(frozen=True)
class PredictingSettings(Settings):
    """Options of the predicting servo. The defaults are tuned once, over all the motions."""

    latency: float = setting(0.0, "By how much a frame is older than its joint angles [s]", 0, 1)
    motor_lag: float = setting(0.0, "By how much the joints trail their commands [s]", 0, 1)
    bandwidth: float = setting(16.0, "How fast the filter follows the target [rad/s]", 0.1, 500)
    persistence: float = setting(0.25, "How long the target's acceleration lasts [s]", 0.005, 100)
    settling: float = setting(0.0, "Time for removing an error, beyond one step [s]", 0, 5)


class PredictingServo(Servo[PredictingSettings]):
    """θ̇ = J⁻¹ · (the target's velocity + its offset from the tip / (step + settling)).

    Each frame places the target in the base's plane, by the joint angles of one latency ago. A
    Kalman filter with Singer's model of the acceleration carries it on to when the command acts.
    ΔP may be NaN while the target is hidden.
    """

    algorithm = "servo-kalman"
    settings_class = PredictingSettings

    @property
    def bridges_gaps(self) -> bool:
        return True

    def _flat(self, observation: ArrayLike) -> Floats:
        return finite_vector(observation, self.low.size, "observation", self.task.goal)

    def _perceive(self, memory: Floats, observation: Floats, duration: float | None) -> Floats:
        return self._with_frame(self._waited(memory, duration or self.task.period), observation)

    def _blank_memory(self) -> Floats:
        memory = np.zeros(_PAST.stop)
        memory[_UNSEEN], memory[_PACE] = 2 * _COASTING, max(self.task.period, 1 / 30)
        return memory

    def _waited(self, memory: Floats, duration: float) -> Floats:
        """Return the memory after `duration` [s] has passed."""
        new = memory.copy()
        if memory[_COUNT]:
            forward, persistence = self._transition(duration), self.settings.persistence
            kick = np.array([duration**2 / 6, duration / 2, 1])
            density = self.settings.bandwidth**6 / 30 * (1 + (0.1 / persistence) ** 2)
            noise = density * duration * np.outer(kick, kick)
            new[_MEAN] = (forward @ memory[_MEAN].reshape(3, 2)).ravel()
            new[_COVARIANCE] = (
                forward @ memory[_COVARIANCE].reshape(3, 3) @ forward.T + noise
            ).flat
            new[_PAST][::3] -= duration
            new[_UNSEEN] += duration
            new[_PACE] += 0.1 * (min(duration, 1.5 * memory[_PACE]) - memory[_PACE])
        return new

    def _with_frame(self, memory: Floats, observation: Floats) -> Floats:
        new, (offset, joints) = memory.copy(), self.task.split(observation)
        past = new[_PAST].reshape(-1, 3)
        past[:-1] = past[1:]
        past[-1 if memory[_COUNT] else slice(None)] = [0, *joints]
        new[_COUNT] += 1
        if np.isnan(offset).any():
            return new
        then = np.array([np.interp(-self.settings.latency, past[:, 0], x) for x in past.T[1:]])
        to_base = kinematics.camera_from_base(self.rig, then).T
        target = kinematics.tip_position(self.rig, then) + to_base @ offset
        mean, covariance = new[_MEAN].reshape(3, 2), new[_COVARIANCE].reshape(3, 3)
        if memory[_UNSEEN] > _COASTING + memory[_PACE]:
            mean[0], mean[1:], covariance[:] = target, 0, _FIRST_COVARIANCE
        else:
            gain = covariance[:, :1] / (covariance[0, 0] + 1)
            mean += gain * (target - mean[0])
            covariance -= gain * covariance[0]
        new[_UNSEEN] = 0
        return new

    def _command(self, memory: Floats, observation: Floats, probing: bool) -> Floats:
        if memory[_UNSEEN] > _COASTING:
            return np.zeros(len(self.task.axes))
        settings, step, past = self.settings, memory[_PACE], memory[_PAST].reshape(-1, 3)
        velocities = (past[-1, 1:] - past[-2, 1:]) / max(-past[-2, 0], 1e-3)
        joints = self.task.split(observation)[1] + settings.motor_lag * velocities
        ahead = settings.latency + settings.motor_lag
        start, end = (
            self._transition(time)[0] @ memory[_MEAN].reshape(3, 2)
            for time in (ahead, ahead + step)
        )
        offset = start - kinematics.tip_position(self.rig, joints)
        velocity = (end - start) / step + offset / (step + settings.settling)
        jacobian = kinematics.tip_jacobian(self.rig, joints + step / 2 * velocities)
        return self._velocities_for(jacobian * self.rig.motor_gains, velocity * self.gain_time)

    def _transition(self, duration: float) -> Floats:
        """Return F for (position, velocity, acceleration), where the last decays."""
        persistence = self.settings.persistence
        gained = -persistence * math.expm1(-duration / persistence)
        return np.array(
            [
                [1, duration, persistence * (duration - gained)],
                [0, 1, gained],
                [0, 0, 1 - gained / persistence],
            ]
        )
