"""Calling an env that someone wrote by hand: its habits work, or get an `InputError`."""

import math
import reprlib
import traceback
from collections.abc import Callable, Collection
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats
from rq_learning.errors import InputError

_RESET = "reset(*, seed=None, options=None) must return (observation, info)"
_STEP = "step(action) must return (observation, reward, terminated, truncated, info)"


def reset(env: gym.Env[Any, Any], seed: int | None = None) -> Any:
    """Start an episode, and return its first observation."""
    result = _called(lambda: env.reset(seed=seed), 2, _RESET)
    if not isinstance(result[1], dict | None):  # a bare observation of two numbers
        raise InputError(f"the env's {_RESET}, not {brief(result)}")
    return result[0]


def step(env: gym.Env[Any, Any], action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
    """Take a step. The env gets a copy of the action, which it may change in place."""
    own = action.copy() if isinstance(action, np.ndarray) else action
    observation, reward, terminated, truncated, info = _called(lambda: env.step(own), 5, _STEP)
    return observation, *outcome(reward, terminated, truncated), info


def step_duration(env: gym.Env[Any, Any]) -> float | None:
    """Return the length [s] of the env's steps, if it gives one as `step_duration`."""
    return getattr(getattr(env, "unwrapped", env), "step_duration", None)


def outcome(reward: Any, terminated: Any, truncated: Any) -> tuple[float, bool, bool]:
    """Return them as Python's own values. Each may come as an array of one."""
    return (
        _number(reward, "the reward"),
        terminated is not None and bool(_number(terminated, "terminated")),
        truncated is not None and bool(_number(truncated, "truncated")),
    )


def finite_vector(values: ArrayLike, size: int, name: str, unseen: Collection[int] = ()) -> Floats:
    """Return a flat copy, so that the env may go on using its buffer. `unseen` may be NaN."""
    try:
        vector = np.array(values, dtype=np.float64).ravel()
        needed = vector.tolist()
        if unseen:
            needed = [x for i, x in enumerate(needed) if not (i in unseen and math.isnan(x))]
        if vector.size == size and math.isfinite(sum(needed)):
            return vector
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"an {name} must be {size} finite numbers, not {brief(values)}")


def brief(value: Any) -> str:
    """Return a value for a message of one line."""
    return " ".join(
        reprlib.repr(value.tolist() if isinstance(value, np.ndarray) else value).split()
    )


def _number(value: Any, name: str) -> float:
    try:
        number = float(value if isinstance(value, float | int) else np.asarray(value).item())
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be one number, not {brief(value)}") from None
    if not math.isfinite(number):
        raise InputError(f"{name} must be finite, not {number}")
    return number


def _called(call: Callable[[], Any], length: int, contract: str) -> Any:
    try:
        result = call()
    except (AssertionError, AttributeError, TypeError, ValueError, gym.error.Error) as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        module = frame.f_globals.get("__name__", "")
        if module != __name__ and not module.startswith("gymnasium."):
            raise  # a bug inside the env, whose author needs the traceback
        raise InputError(f"the env's {contract} ({' '.join(str(error).split())})") from error
    if not isinstance(result, tuple | list) or len(result) != length:
        raise InputError(f"the env's {contract}, not {brief(result)}")
    return result
