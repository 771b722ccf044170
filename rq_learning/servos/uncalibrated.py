"""A visual servo that estimates its Jacobian by recursive least squares. It never reads the rig."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rq_learning.arrays import Floats, NamedArrays
from rq_learning.learners.controller import Step
from rq_learning.servos.base import Servo
from rq_learning.settings import Settings, setting

PROBE_STEPS = 12  # one circle in joint space, which ends where it began
PROBE_SPEED = 0.5  # of the top speed
LEAST_INFORMATION = 1e-6  # [rad²] added each step, so that an arm at rest keeps its estimate


class _Memory(NamedTuple):
    """Views of the flat memory: the observations so far, the last, its change, and the fit."""

    seen: Floats
    last: Floats
    change: Floats
    jacobian: Floats
    information: Floats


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

    algorithm = "servo-rls"
    settings_class = UncalibratedSettings

    def _build(self) -> None:
        features, joints = len(self.task.features), len(self.task.axes)
        self._shapes = [(1,), *[(features + joints,)] * 2, (features, joints), (joints, joints)]
        self._ends = np.cumsum([math.prod(shape) for shape in self._shapes])
        self._memory = np.zeros(self._ends[-1])
        self._probe_phase = self.rng.uniform(0, math.tau)
        # For each motor, Σ turn · command: its sign tells which way the motor runs.
        self._agreement = np.zeros(joints)

    def _parts(self, memory: Floats) -> _Memory:
        flat = np.split(memory, self._ends[:-1])
        return _Memory(*map(np.reshape, flat, self._shapes))

    def _blank_memory(self) -> Floats:
        memory = self._memory.copy()
        parts = self._parts(memory)
        parts.seen[:] = parts.last[:] = parts.change[:] = 0
        return memory

    def _perceive(self, memory: Floats, observation: Floats) -> Floats:
        updated = memory.copy()
        old, (seen, last, change, jacobian, information) = (
            self._parts(memory),
            self._parts(updated),
        )
        seen += 1
        last[:], change[:] = observation, observation - old.last
        if old.seen[0] >= 2:
            shift, turn = self.task.split(change - old.change)
            information *= 1 - self.settings.forgetting
            information += np.outer(turn, turn) + LEAST_INFORMATION * np.eye(len(turn))
            jacobian += np.outer(shift - jacobian @ turn, np.linalg.solve(information, turn))
        return updated

    def _update(self, step: Step, memory: Floats) -> None:
        self._agreement += (
            self.task.split(step.next_observation - step.observation)[1] * step.action
        )

    def _command(self, memory: Floats, observation: Floats, probing: bool) -> Floats:
        if probing and self.num_timesteps < PROBE_STEPS:
            # Each pair of joints goes round its circle once more than the pair before.
            phase = self._probe_phase + math.tau * self.num_timesteps / PROBE_STEPS
            pair, second = np.divmod(np.arange(len(self.task.axes)), 2)
            circles = np.where(second, np.sin((pair + 1) * phase), np.cos((pair + 1) * phase))
            return PROBE_SPEED * self.task.limits.velocity.astype(np.float32) * circles
        jacobian = self._parts(memory).jacobian * np.sign(self._agreement)
        return self._velocities_for(jacobian, -self.settings.gain * self.task.offset(observation))

    def _arrays(self) -> NamedArrays:
        return {"memory": self._memory, "agreement": self._agreement}

    def _restore(self, arrays: NamedArrays) -> None:
        self._memory, self._agreement = arrays["memory"], arrays["agreement"]
