"""A visual servo that estimates its Jacobian by recursive least squares. It never reads the rig."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats
from rq_learning.servos.base import Servo, checked
from rq_learning.settings import Settings, setting

PROBE_STEPS = 12  # one circle in joint space, which ends where it began
PROBE_SPEED = 0.5  # of the top speed
LEAST_INFORMATION = 1e-6  # [rad²] added each step, so that an arm at rest keeps its estimate

# The memory: observations so far, the last one, its change, then the estimator.
_COUNT, _LAST, _CHANGE = 0, slice(1, 5), slice(5, 9)
_JACOBIAN, _INFORMATION = slice(9, 13), slice(13, 17)


@dataclass(frozen=True)
class UncalibratedSettings(Settings):
    """Options of the uncalibrated servo. The defaults suit commands one step late."""

    gain: float = setting(0.7, "Share of the error that each step tries to remove", 0, 2)
    forgetting: float = setting(0.05, "Share of the evidence that is dropped each step", 0, 0.5)


class UncalibratedServo(Servo[UncalibratedSettings]):
    """θ̇ = −Ĵ⁻¹ · gain · ΔP / T, where Ĵ fits Δ²(ΔP) ≈ Ĵ · Δ²θ.

    Second differences cancel the target's drift. With first differences Ĵ shrinks to nothing,
    since good tracking moves the joints and leaves ΔP unchanged. `predict` goes on estimating in
    its `state`, from what `observe` has found.
    """

    settings_class = UncalibratedSettings

    def _build(self) -> None:
        self._memory = np.zeros(_INFORMATION.stop)
        self._probe_phase = self.rng.uniform(0, math.tau)
        # For each motor, Σ turn · command: its sign tells which way the motor runs.
        self._agreement = np.zeros(2)

    def act(self, observation: ArrayLike) -> Any:
        if self.num_timesteps >= PROBE_STEPS:
            return super().act(observation)
        phase = self._probe_phase + math.tau * self.num_timesteps / PROBE_STEPS
        circle = np.array([math.cos(phase), math.sin(phase)])
        return self._limited(PROBE_SPEED * self.action_space.high * circle)

    def observe(
        self,
        observation: ArrayLike,
        action: Any,
        reward: float,
        next_observation: ArrayLike,
        terminated: bool = False,
        truncated: bool = False,
    ) -> None:
        self._agreement += (checked(next_observation) - checked(observation))[2:] * action
        super().observe(observation, action, reward, next_observation, terminated, truncated)

    def _blank_memory(self) -> Floats:
        memory = self._memory.copy()
        memory[: _JACOBIAN.start] = 0
        return memory

    def _absorb(self, memory: Floats, observation: Floats) -> Floats:
        new = memory.copy()
        new[_COUNT] += 1
        new[_LAST], new[_CHANGE] = observation, observation - memory[_LAST]
        if memory[_COUNT] >= 2:
            second_difference = new[_CHANGE] - memory[_CHANGE]
            shift, turn = second_difference[:2], second_difference[2:]
            jacobian, information = new[_JACOBIAN].reshape(2, 2), new[_INFORMATION].reshape(2, 2)
            information *= 1 - self.settings.forgetting
            information += np.outer(turn, turn) + LEAST_INFORMATION * np.eye(2)
            jacobian += np.outer(shift - jacobian @ turn, np.linalg.solve(information, turn))
        return new

    def _command(self, memory: Floats, observation: Floats) -> Floats:
        jacobian = memory[_JACOBIAN].reshape(2, 2) * np.sign(self._agreement)
        return self._velocities_for(jacobian, -self.settings.gain * observation[:2])
