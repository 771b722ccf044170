"""What the visual servos share."""

from abc import abstractmethod
from typing import Any

import numpy as np

from rq_learning.arrays import Floats, NamedArrays
from rq_learning.learners.controller import Controller, Step
from rq_learning.settings import SettingsT
from rq_learning.sim.rig import Rig
from rq_learning.tracking.task import CONTROL_PERIOD, Task

DAMPING = 0.01  # [m/rad] keeps the joint speeds finite where the Jacobian is singular


class Servo(Controller[SettingsT]):
    """A classical controller that turns the task's observations into joint velocities.

    Args:
        task: The features, the axes and the period.
        rig: The arm and camera, for the servos that are calibrated.
        seed: Fixes the probing moves of the servo that is not.
        **settings: Fields of the servo's `settings_class`.
    """

    def __init__(self, task: Task, rig: Rig, seed: int | None = None, **settings: Any) -> None:
        self.task, self.rig = task, rig
        super().__init__(task.spaces, seed=seed, **settings)

    @property
    def any_pace(self) -> bool:
        return True

    @property
    def goal(self) -> dict[int, float]:
        return self.task.goal

    @property
    def gain_time(self) -> float:
        """The time [s] that a gain is for: a step, but no less than the papers' 0.1 s."""
        return max(self.task.period, CONTROL_PERIOD)

    @abstractmethod
    def _command(self, memory: Floats, observation: Floats, probing: bool) -> Floats:
        """Return the joint velocities, before limits. `memory` includes `observation`."""

    def _choose(self, observation: Floats, memory: Floats, rng: np.random.Generator | None) -> Any:
        """Scale the command into the limits, keeping its direction."""
        command, space = self._command(memory, observation, rng is not None), self.action_space
        top = space.high  # type: ignore[attr-defined]
        scaled = command / max(1.0, *np.abs(command / top).tolist())
        return scaled.astype(top.dtype).clip(-top, top)

    def _new_predict_rng(self) -> None:
        return None  # `predict` never probes

    def _build(self) -> None:
        """Set up what outlasts an episode."""

    def _update(self, step: Step, memory: Floats) -> None:
        """A calibrated servo learns nothing."""

    def _arrays(self) -> NamedArrays:
        return {}

    def _restore(self, arrays: NamedArrays) -> None:
        """A calibrated servo learns nothing."""

    def _velocities_for(self, jacobian: Floats, move: Floats) -> Floats:
        """Return the command that makes the features `move` in `gain_time`, least squares."""
        normal = jacobian.T @ jacobian + DAMPING**2 * np.eye(jacobian.shape[1])
        return np.linalg.solve(normal, jacobian.T @ move) / self.gain_time
