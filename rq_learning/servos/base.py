"""What the visual servos share: the learners' `predict`, `act` and `observe`."""

import copy
import math
from abc import ABC, abstractmethod
from typing import Any, Generic

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.scara.rig import CONTROL_PERIOD, Rig
from rq_learning.settings import SettingsT

DAMPING = 0.01  # [m/rad] keeps the joint speeds finite where the Jacobian is singular


class Servo(ABC, Generic[SettingsT]):
    """A classical controller that turns (ΔPx, ΔPy, θ1, θ2) into two joint velocities.

    Args:
        action_space: The joint velocities allowed [rad/s], alike in both directions.
        rig: The arm and camera, for the servos that are calibrated.
        period: Time between commands [s].
        seed: Fixes the probing moves of the servo that is not.
        **settings: Fields of the servo's `settings_class`.
    """

    settings_class: type[SettingsT]

    def __init__(
        self,
        action_space: Box,
        rig: Rig,
        period: float = CONTROL_PERIOD,
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        self.settings = self.settings_class.from_mapping(settings)
        self.action_space, self.rig, self.period = action_space, rig, period
        self.rng = np.random.default_rng(seed)
        self.num_timesteps = 0
        self._build()
        self.start_episode()

    def _build(self) -> None:
        """Set up what outlasts an episode."""

    def _blank_memory(self) -> Floats:
        """Return what the servo remembers at the start of an episode."""
        return np.empty(0)

    def _absorb(self, memory: Floats, observation: Floats) -> Floats:
        """Return a new memory that includes `observation`."""
        return memory

    @abstractmethod
    def _command(self, memory: Floats, observation: Floats) -> Floats:
        """Return the joint velocities [rad/s], before limits. `memory` includes `observation`."""

    def start_episode(self) -> None:
        """Forget the last steps: the next observation does not follow from them."""
        self._memory = self._blank_memory()

    def saved(self) -> dict[str, Any]:
        """Return a copy of all that changes as the servo runs."""
        changing = np.ndarray | int
        return {k: copy.copy(v) for k, v in vars(self).items() if isinstance(v, changing)}

    def restore(self, saved: dict[str, Any]) -> None:
        """Go back to when `saved` returned this."""
        vars(self).update(copy.deepcopy(saved))
        self.start_episode()

    def act(self, observation: ArrayLike) -> Any:
        """Return the next command."""
        features = checked(observation)
        return self._limited(self._command(self._absorb(self._memory, features), features))

    def observe(
        self,
        observation: ArrayLike,
        action: Any,
        reward: float,
        next_observation: ArrayLike,
        terminated: bool = False,
        truncated: bool = False,
    ) -> None:
        """Take note of one step."""
        self._memory = self._absorb(self._memory, checked(observation))
        self.num_timesteps += 1
        if terminated or truncated:
            self.start_episode()

    def predict(
        self,
        observation: ArrayLike,
        state: Floats | None = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = True,
    ) -> tuple[Any, Floats]:
        """Return the command for one observation or a batch, and the `state` for the next call."""
        rows = [checked(row) for row in np.atleast_2d(np.asarray(observation))]
        fresh = np.broadcast_to(False if episode_start is None else episode_start, len(rows))
        memories = [
            self._absorb(self._blank_memory() if state is None or fresh[i] else state[i], row)
            for i, row in enumerate(rows)
        ]
        actions = [self._limited(self._command(*pair)) for pair in zip(memories, rows, strict=True)]
        return (np.array(actions) if np.ndim(observation) > 1 else actions[0]), np.array(memories)

    def _velocities_for(self, jacobian: Floats, move: Floats) -> Floats:
        """Return the command whose step changes ΔP by `move` [m], by damped least squares."""
        normal = jacobian.T @ jacobian + DAMPING**2 * np.eye(2)
        return np.linalg.solve(normal, jacobian.T @ move) / self.period

    def _limited(self, command: Floats) -> Any:
        """Scale into the limits, keeping the direction."""
        top = self.action_space.high
        scaled = command / max(1.0, *np.abs(command / top).tolist())
        return scaled.astype(top.dtype).clip(-top, top)


def checked(observation: ArrayLike) -> Floats:
    """Return the four features as floats, or refuse them."""
    features = np.asarray(observation, dtype=np.float64)
    if features.shape != (4,) or not math.isfinite(sum(features.tolist())):
        raise InputError(f"a servo needs finite ΔPx, ΔPy, θ1 and θ2, not {features.tolist()}")
    return features
