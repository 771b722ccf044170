"""Image-based visual servos that are given the true Jacobian."""

from dataclasses import dataclass

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.scara import kinematics
from rq_learning.scara.rig import Rig
from rq_learning.servos.base import Servo
from rq_learning.settings import Settings, setting


# The defaults suit commands one step late, which a real arm is nearer to.
@dataclass(frozen=True)
class ServoSettings(Settings):
    """Options of the proportional servo."""

    gain: float = setting(0.7, "Share of the error that each step tries to remove", 0, 2)


@dataclass(frozen=True)
class FeedForwardSettings(Settings):
    """Options of the servo with feed-forward."""

    gain: float = setting(0.45, "Share of the error that each step tries to remove", 0, 2)
    feed_forward: float = setting(0.85, "Share of the target's last step that is added", 0, 2)


def image_jacobian(rig: Rig, observation: Floats) -> Floats:
    """Return ∂ΔP/∂(commanded angle) [m/rad], with the turn of a camera that rides on the arm."""
    (x, y), joints = observation[:2], observation[2:]
    jacobian = -kinematics.camera_from_base(rig, joints) @ kinematics.tip_jacobian(rig, joints)
    if not rig.overhead:
        jacobian += np.array([[-y], [x]]) * (-1.0 if rig.mirrored else 1.0)
    return jacobian * rig.motor_gains


class CalibratedServo(Servo[ServoSettings]):
    """θ̇ = −J⁻¹ · gain · ΔP / T."""

    settings_class = ServoSettings

    def _command(self, memory: Floats, observation: Floats) -> Floats:
        move = -self.settings.gain * observation[:2]
        return self._velocities_for(image_jacobian(self.rig, observation), move)


class FeedForwardServo(Servo[FeedForwardSettings]):
    """θ̇ = −J⁻¹ · (gain · ΔP + feed_forward · the target's last step) / T.

    It remembers the target's position and step in the base's plane, and whether it has seen any.
    """

    settings_class = FeedForwardSettings

    def _blank_memory(self) -> Floats:
        return np.zeros(5)

    def _absorb(self, memory: Floats, observation: Floats) -> Floats:
        offset, joints = observation[:2], observation[2:]
        to_base = kinematics.camera_from_base(self.rig, joints).T
        target = kinematics.tip_position(self.rig, joints) + to_base @ offset
        last_target, seen = memory[:2], memory[4]
        return np.concatenate([target, seen * (target - last_target), [1.0]])

    def _command(self, memory: Floats, observation: Floats) -> Floats:
        drift = kinematics.camera_from_base(self.rig, observation[2:]) @ memory[2:4]
        move = -self.settings.gain * observation[:2] - self.settings.feed_forward * drift
        return self._velocities_for(image_jacobian(self.rig, observation), move)
