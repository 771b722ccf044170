"""A visual servo for any arm that probes for its Jacobian, and then follows Broyden's update."""

import math
from dataclasses import dataclass

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.controller import Step
from rq_learning.servos.base import Servo
from rq_learning.servos.ibvs import IbvsSettings, damped_solution
from rq_learning.settings import setting

PROBE_STEPS = 36
PROBE_SPEED = 0.4  # of the top speed
_LEAST_MOVE = 0.005  # [rad]; smaller moves change J less


@dataclass(frozen=True)
class BroydenSettings(IbvsSettings):
    """Options of Broyden's servo."""

    gain: float = setting(5.0, "λ [1/s]", 0, 60)
    rate: float = setting(0.02, "Share of each secant's correction that is made", 0, 1)


class BroydenServo(Servo[BroydenSettings]):
    """θ̇ = −λ·Ĵ⁺·e, and Ĵ += rate·(Δe − Ĵ·Δθ)·Δθᵀ / Δθᵀ·Δθ. Of the rig it reads only the latency.

    It learns in `observe`, and within one episode.
    """

    algorithm = "broyden"
    settings_class = BroydenSettings

    def _build(self) -> None:
        self._late = round(self.rig.camera_latency / self.task.period)
        self._changes: list[Floats] = []
        self._jacobian = np.zeros((len(self.task.features), len(self.task.axes)))

    def _update(self, step: Step, memory: Floats) -> None:
        self._changes = [*self._changes[-PROBE_STEPS:], step.next_observation - step.observation]
        if self.num_timesteps + 1 < PROBE_STEPS:
            return
        shifts, turns = self.task.split(np.array(self._changes))
        shifts, turns = shifts[self._late :], turns[: len(turns) - self._late]
        if self.num_timesteps + 1 == PROBE_STEPS:
            drift = np.vander(np.linspace(-1, 1, len(turns)), 3)
            fit = np.linalg.lstsq(np.hstack([turns, drift]), shifts, rcond=None)[0]
            self._jacobian = fit[: turns.shape[1]].T
        else:
            miss, turn = shifts[-1] - self._jacobian @ turns[-1], turns[-1]
            share = self.settings.rate / (turn @ turn + _LEAST_MOVE**2)
            self._jacobian = self._jacobian + share * np.outer(miss, turn)

    def _command(self, memory: Floats, observation: Floats, probing: bool) -> Floats:
        if self.num_timesteps < PROBE_STEPS:
            cycles = 2 + np.arange(len(self.task.axes))
            phases = math.tau * cycles * (self.num_timesteps + 0.5) / PROBE_STEPS
            return PROBE_SPEED * self.task.limits.velocity * np.cos(phases) * probing
        rates = -self.settings.gain * self.task.offset(observation)
        return damped_solution(self._jacobian, rates, self.settings.damping)
