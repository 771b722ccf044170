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
    """Views of the flat memory: the samples so far, the last with its age and change, the fit."""

    seen: Floats
    waited: Floats
    last: Floats
    change: Floats
    jacobian: Floats
    information: Floats


@dataclass(frozen=True)
class UncalibratedSettings(Settings):
    """Options of the uncalibrated servo. The defaults suit commands one step late."""

    gain: float = setting(0.7, "Share of the error to remove in 0.1 s, or in a longer step", 0, 12)
    forgetting: float = setting(0.05, "Share of the evidence that is dropped in that time", 0, 0.5)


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
        self._shapes = [
            (1,),
            (1,),
            *[(features + joints,)] * 2,
            (features, joints),
            (joints, joints),
        ]
        self._ends = np.cumsum([math.prod(shape) for shape in self._shapes])
        self._memory = np.zeros(self._ends[-1])
        self._probe_phase = self.rng.uniform(0, math.tau)
        # For each motor, Σ turn · command: its sign tells which way the motor runs.
        self._agreement = np.zeros(joints)
        self._age = 0.0  # in `gain_time`s

    def _parts(self, memory: Floats) -> _Memory:
        flat = np.split(memory, self._ends[:-1])
        return _Memory(*map(np.reshape, flat, self._shapes))

    def _blank_memory(self) -> Floats:
        memory = self._memory.copy()
        parts = self._parts(memory)
        parts.seen[:] = parts.last[:] = parts.change[:] = 0
        return memory

    def _perceive(self, memory: Floats, observation: Floats, duration: float | None) -> Floats:
        updated = memory.copy()
        old, (seen, waited, last, change, jacobian, information) = (
            self._parts(memory),
            self._parts(updated),
        )
        # It fits once a `gain_time`, since second differences of shorter steps are mostly noise.
        waited += duration or self.task.period
        if seen[0] and waited[0] < 0.85 * self.gain_time:
            return updated
        seen[:], waited[:] = seen + 1, 0
        last[:], change[:] = observation, observation - old.last
        if old.seen[0] >= 2:
            shift, turn = self.task.split(change - old.change)
            information *= 1 - self.settings.forgetting
            information += np.outer(turn, turn) + LEAST_INFORMATION * np.eye(len(turn))
            jacobian += np.outer(shift - jacobian @ turn, np.linalg.solve(information, turn))
        return updated

    def _update(self, step: Step, memory: Floats) -> None:
        self._age += (step.duration or self.task.period) / self.gain_time
        self._agreement += (
            self.task.split(step.next_observation - step.observation)[1] * step.action
        )

    def _command(self, memory: Floats, observation: Floats, probing: bool) -> Floats:
        if probing and self._age < PROBE_STEPS:
            # Each pair of joints goes round its circle once more than the pair before.
            phase = self._probe_phase + math.tau * self._age / PROBE_STEPS
            pair, second = np.divmod(np.arange(len(self.task.axes)), 2)
            circles = np.where(second, np.sin((pair + 1) * phase), np.cos((pair + 1) * phase))
            return PROBE_SPEED * self.task.limits.velocity.astype(np.float32) * circles
        jacobian = self._parts(memory).jacobian * np.sign(self._agreement)
        return self._velocities_for(jacobian, -self.settings.gain * self.task.offset(observation))

    def _arrays(self) -> NamedArrays:
        return {"memory": self._memory, "agreement": self._agreement, "age": np.array(self._age)}

    def _restore(self, arrays: NamedArrays) -> None:
        self._memory, self._agreement = arrays["memory"], arrays["agreement"]
        self._age = float(arrays["age"])
