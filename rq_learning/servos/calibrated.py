"""Image-based visual servos that are given the SCARA's true Jacobian."""

from dataclasses import dataclass

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.servos.base import Servo
from rq_learning.settings import Settings, setting
from rq_learning.sim import kinematics
from rq_learning.sim.rig import Rig

# The feed-forward servo's memory: the target's position and step, and whether it has seen any.
_TARGET, _STEP, _SEEN = slice(0, 2), slice(2, 4), 4


# The defaults suit commands one step late, which a real arm is nearer to.
@dataclass(frozen=True)
class ServoSettings(Settings):
    """Options of the proportional servo."""

    gain: float = setting(0.7, "Share of the error to remove in 0.1 s, or in a longer step", 0, 12)


@dataclass(frozen=True)
class FeedForwardSettings(Settings):
    """Options of the servo with feed-forward."""

    gain: float = setting(0.45, "Share of the error to remove in 0.1 s, or in a longer step", 0, 12)
    feed_forward: float = setting(0.85, "Share of the target's velocity that is added", 0, 2)


def image_jacobian(rig: Rig, offset: Floats, joints: Floats) -> Floats:
    """Return ∂ΔP/∂(commanded angle) [m/rad], with the turn of a camera that rides on the arm."""
    x, y = offset
    jacobian = -kinematics.camera_from_base(rig, joints) @ kinematics.tip_jacobian(rig, joints)
    if not rig.overhead:
        jacobian += np.array([[-y], [x]]) * (-1.0 if rig.mirrored else 1.0)
    return jacobian * rig.motor_gains


class CalibratedServo(Servo[ServoSettings]):
    """θ̇ = −J⁻¹ · gain · ΔP / T."""

    algorithm = "servo"
    settings_class = ServoSettings

    def _command(self, memory: Floats, observation: Floats, probing: bool) -> Floats:
        move = -self.settings.gain * self.task.offset(observation)
        return self._velocities_for(image_jacobian(self.rig, *self.task.split(observation)), move)


class FeedForwardServo(Servo[FeedForwardSettings]):
    """θ̇ = −J⁻¹ · (gain · ΔP + feed_forward · the target's move in T) / T, in the base's plane."""

    algorithm = "servo-ff"
    settings_class = FeedForwardSettings

    def _blank_memory(self) -> Floats:
        return np.zeros(_SEEN + 1)

    def _perceive(self, memory: Floats, observation: Floats, duration: float | None) -> Floats:
        offset, joints = self.task.split(observation)
        to_base = kinematics.camera_from_base(self.rig, joints).T
        target = kinematics.tip_position(self.rig, joints) + to_base @ offset
        last_target, seen = memory[_TARGET], memory[_SEEN]
        # Shorter steps are averaged, since their differences are mostly noise.
        share = (duration or self.task.period) / self.gain_time
        step = max(1 - share, 0) * memory[_STEP] + seen * (target - last_target) / max(share, 1)
        return np.concatenate([target, step, [1.0]])

    def _command(self, memory: Floats, observation: Floats, probing: bool) -> Floats:
        drift = (
            kinematics.camera_from_base(self.rig, self.task.split(observation)[1]) @ memory[_STEP]
        )
        move = (
            -self.settings.gain * self.task.offset(observation) - self.settings.feed_forward * drift
        )
        return self._velocities_for(image_jacobian(self.rig, *self.task.split(observation)), move)
