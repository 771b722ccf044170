"""What learners and servos share: the act/observe step, the training loop and saving state."""

import dataclasses
import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats, NamedArrays
from rq_learning.errors import InputError
from rq_learning.learners import env_calls, spaces
from rq_learning.learners.env_calls import brief, finite_vector
from rq_learning.learners.spaces import Spaces
from rq_learning.settings import SettingsT

ControllerT = TypeVar("ControllerT", bound="Controller[Any]")
Saved = tuple[dict[str, Any], NamedArrays]  # a header of JSON values, and arrays


class Step(NamedTuple):
    """One transition. Observations are flat; an action is a flat array, or an int if discrete."""

    observation: Floats
    action: Any
    reward: float
    next_observation: Floats
    terminated: bool = False
    truncated: bool = False
    duration: float | None = None  # [s]


class Controller(ABC, Generic[SettingsT]):
    """Turns observations into actions, and may learn from each step.

    Args:
        env: A Gymnasium env, or just its `Spaces`.
        seed: Fixes exploration and the env's episodes.
        bounds: `(low, high)` of the observations, where the env gives none or too wide ones.
        **settings: Fields of its `settings_class`.
    """

    algorithm: ClassVar[str]
    settings_class: type[SettingsT]

    def __init__(
        self,
        env: gym.Env[Any, Any] | Spaces,
        *,
        seed: int | None = None,
        bounds: tuple[ArrayLike, ArrayLike] | None = None,
        **settings: Any,
    ) -> None:
        if isinstance(env, type) or not all(hasattr(env, name) for name in Spaces._fields):
            raise InputError(f"env must be a Gymnasium env, as gymnasium.make gives, not {env!r}")
        self.settings = self.settings_class.from_mapping(settings)
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.low, self.high = spaces.observation_range(self.observation_space, bounds)
        self.num_timesteps = 0
        self.notes: dict[str, Any] = {}  # the caller's own JSON values, kept in the policy file
        self.task_description: dict[str, Any] | None = None  # kept for others, and never read here
        self.rng = np.random.default_rng(seed)
        self._predict_rng = self._new_predict_rng()
        self._continuous = isinstance(self.action_space, gym.spaces.Box)
        self.env_arguments: dict[str, Any] | None = None
        self._build()
        self.set_env(env)

    @property
    def any_pace(self) -> bool:
        """Whether steps may be of any length, and what it learns holds within other bounds."""
        return False

    @property
    def bridges_gaps(self) -> bool:
        """Whether it takes NaN for features that are not seen, and goes on by prediction."""
        return False

    @property
    def goal(self) -> Mapping[int, float]:
        """The values that it steers observations to, by their index, if it was told any."""
        return getattr(self.settings, "goal", None) or {}

    @property
    def trouble(self) -> str | None:
        """Why it cannot reach its goal and should be stopped, or None."""
        return None

    @abstractmethod
    def _build(self) -> None:
        """Create the empty model from the settings and spaces; refuse what is unsupported."""

    @abstractmethod
    def _choose(self, observation: Floats, memory: Floats, rng: np.random.Generator | None) -> Any:
        """Return an action: the greedy one without `rng`. This must not change the model."""

    @abstractmethod
    def _update(self, step: Step, memory: Floats) -> None:
        """Learn from a step, whatever chose its action. `memory` is as it was before the step."""

    @abstractmethod
    def _arrays(self) -> NamedArrays:
        """Return all that was learned."""

    @abstractmethod
    def _restore(self, arrays: NamedArrays) -> None:
        """Invert `_arrays` on a freshly built model."""

    def _new_predict_rng(self) -> np.random.Generator | None:
        """Return `predict`'s own generator, so that it never alters the course of learning."""
        return np.random.default_rng(self.rng.integers(2**63))

    def _blank_memory(self) -> Floats:
        """Return what it remembers at the start of an episode."""
        return np.empty(0)

    def _perceive(self, memory: Floats, observation: Floats, duration: float | None) -> Floats:
        """Return the memory to choose with at `observation`, `duration` [s] after the last."""
        return memory

    def _remember(self, memory: Floats, observation: Floats, action: Any) -> Floats:
        """Return a new memory that includes taking `action` at `observation`."""
        return memory

    def _learn_step(self, step: Step, memory: Floats) -> Floats:
        """Learn from a step, and return the memory after it."""
        self._update(step, memory)
        return self._remember(
            self._perceive(memory, step.observation, self._last_duration),
            step.observation,
            step.action,
        )

    def set_env(self, env: gym.Env[Any, Any] | Spaces, rescaled: bool = False) -> None:
        """Go on learning in another env with the same spaces, unless it takes `any_pace`."""
        self.require_spaces(env)
        self.env = None if isinstance(env, Spaces) else env
        if self.env is not None:
            self.env_arguments = spaces.describe_env(self.env)
            bare = getattr(env, "unwrapped", env)
            if (bare.observation_space, bare.action_space) == (
                env.observation_space,
                env.action_space,
            ):
                self.task_description = getattr(bare, "task_description", None)
        self._observation: Floats | None = None
        self.start_episode()

    def require_spaces(self, env: gym.Env[Any, Any] | Spaces) -> None:
        """Refuse an env whose spaces are not this policy's."""
        if (env.observation_space, env.action_space) != (self.observation_space, self.action_space):
            message = (
                f"the policy is for observations {self.observation_space} and actions "
                f"{self.action_space}, not {env.observation_space} and {env.action_space}"
            )
            raise InputError(" ".join(message.split()))

    def start_episode(self) -> None:
        """Forget the last steps: the next observation does not follow from them."""
        self._memory = self._blank_memory()
        self._last_duration: float | None = None

    def act(self, observation: ArrayLike) -> Any:
        """Return the action to take while learning, exploration included."""
        return self._act(self._flat(observation))

    def observe(
        self,
        observation: ArrayLike,
        action: Any,
        reward: float,
        next_observation: ArrayLike,
        terminated: bool = False,
        truncated: bool = False,
        duration: float | None = None,
    ) -> None:
        """Learn from one step. Give the action that was really taken, and for how long [s]."""
        before, after = self._flat(observation), self._flat(next_observation)
        reward, terminated, truncated = env_calls.outcome(reward, terminated, truncated)
        self._absorb(
            Step(
                before,
                self._from_env(action),
                reward,
                after,
                terminated,
                truncated,
                _seconds(duration),
            )
        )

    def learn(
        self: ControllerT,
        total_timesteps: int,
        callback: Callable[[Step], bool | None] | None = None,
    ) -> ControllerT:
        """Take that many more steps in the env. `callback` sees each; returning False stops."""
        if not isinstance(total_timesteps, numbers.Real) or not 0 <= total_timesteps < math.inf:
            raise InputError(f"total_timesteps must be 0 or more, not {total_timesteps!r}")
        env = self._learning_env()
        duration = env_calls.step_duration(env)
        if self._observation is None:
            self.start_episode()
            self._observation = self._flat(env_calls.reset(env, int(self.rng.integers(2**63))))
        for _ in range(int(total_timesteps)):
            # If this step fails, the env's state is unknown, and the next call starts afresh.
            before, self._observation = self._observation, None
            action = self._act(before)
            after, reward, terminated, truncated, _ = env_calls.step(env, action)
            after = self._flat(after)
            step = Step(
                before, self._from_env(action), reward, after, terminated, truncated, duration
            )
            self._absorb(step)
            self._observation = self._flat(
                env_calls.reset(env) if terminated or truncated else after
            )
            answer = callback(step) if callback else None
            if answer is False or answer is np.False_:
                break
        return self

    def predict(
        self,
        observation: ArrayLike,
        state: Floats | None = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = True,
        duration: float | None = None,
    ) -> tuple[Any, Floats | None]:
        """Return the action for one observation or a batch, and the `state` for the next call.

        `state` is what it remembers of the last steps, or None if it remembers nothing.
        Rows where `episode_start` is true begin afresh. The model does not change.
        `duration` is the time [s] since the observation that `state` ends with.
        """
        try:
            given = np.asarray(observation, dtype=np.float64)
        except (TypeError, ValueError):
            raise InputError(f"an observation must be numbers, not {brief(observation)}") from None
        batched = given.ndim > len(self.observation_space.shape or ())
        rows = [self._flat(row) for row in (given if batched else [given])]
        blank = self._blank_memory()
        memories = np.tile(blank, (len(rows), 1))
        if state is not None:
            if np.shape(state) != memories.shape:
                raise InputError(f"state must have shape {memories.shape}, not {np.shape(state)}")
            memories[:] = state
            if episode_start is not None:
                memories[np.broadcast_to(np.asarray(episode_start, dtype=bool), len(rows))] = blank
        rng = None if deterministic else self._predict_rng
        actions = []
        for index, row in enumerate(rows):
            memory = self._perceive(memories[index], row, _seconds(duration))
            action = self._choose(row, memory, rng)
            memories[index] = self._remember(memory, row, action)
            actions.append(self._to_env(action))
        return (np.array(actions) if batched else actions[0]), (memories if blank.size else None)

    def saved(self) -> Saved:
        """Return the policy file's header and arrays, as copies that learning leaves alone."""
        header = {
            "algorithm": self.algorithm,
            "settings": dataclasses.asdict(self.settings),
            "observation_space": spaces.describe_space(self.observation_space),
            "action_space": spaces.describe_space(self.action_space),
            "bounds": [self.low.tolist(), self.high.tolist()],
            "env": self.env_arguments,
            "task": self.task_description,
            "notes": dict(self.notes),
            "num_timesteps": self.num_timesteps,
            "rng": self.rng.bit_generator.state,
        }
        return header, {name: np.array(array) for name, array in self._arrays().items()}

    def restore(self, saved: Saved) -> None:
        """Go back to what it knew when `saved` returned this."""
        header, arrays = saved
        self._build()
        self.num_timesteps = int(header["num_timesteps"])
        self._restore({name: np.array(array) for name, array in arrays.items()})
        self.start_episode()

    def _act(self, observation: Floats) -> Any:
        memory = self._perceive(self._memory, observation, self._last_duration)
        return self._to_env(self._choose(observation, memory, self.rng))

    def _absorb(self, step: Step) -> None:
        self._memory, self._last_duration = self._learn_step(step, self._memory), step.duration
        self.num_timesteps += 1
        if step.terminated or step.truncated:
            self.start_episode()

    def _learning_env(self) -> gym.Env[Any, Any]:
        # Only registered ids: gymnasium.make would import any module that a file names.
        if self.env is None and self.env_arguments and self.env_arguments["id"] in gym.registry:
            self.set_env(gym.make(**self.env_arguments))
        if self.env is None:
            raise InputError("there is no env to learn in; use load(path, env) or set_env(env)")
        return self.env

    def _flat(self, observation: ArrayLike) -> Floats:
        return finite_vector(observation, self.low.size, "observation")

    def _to_env(self, action: Any) -> Any:
        if not self._continuous:
            return action
        return np.array(action, dtype=self.action_space.dtype).reshape(self.action_space.shape)

    def _from_env(self, action: Any) -> Any:
        space: Any = self.action_space
        flat = finite_vector(action, math.prod(space.shape), "action")
        if self._continuous:
            return flat
        if not (flat[0].is_integer() and space.start <= flat[0] < space.start + space.n):
            raise InputError(f"an action must be in {space}, not {brief(action)}")
        return int(flat[0])


def _seconds(duration: float | None) -> float | None:
    if duration is not None and not (
        isinstance(duration, numbers.Real) and 0 < duration < math.inf
    ):
        raise InputError(f"a duration must be a finite time above 0 s, not {brief(duration)}")
    return duration
