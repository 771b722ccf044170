"""Checking Gymnasium spaces, and writing them down for the policy file."""

import json
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats
from rq_learning.errors import InputError

# Some envs write "no bound" as the largest float32.
_UNBOUNDED = 1e30


class Spaces(NamedTuple):
    """Stands in for an env where the caller drives `act` and `observe` itself."""

    observation_space: gym.Space[Any]
    action_space: gym.Space[Any]


def observation_range(space: gym.Space[Any], bounds: tuple[ArrayLike, ArrayLike] | None) -> Floats:
    """Return the flat lower and upper bounds as two rows: `bounds` if given, else the space's."""
    if not isinstance(space, Box):
        raise InputError(
            f"the observation space must be a Box, not {space}; "
            "gymnasium.wrappers.FlattenObservation makes one"
        )
    try:
        low, high = (space.low, space.high) if bounds is None else bounds
        limits = np.array([np.ravel(low), np.ravel(high)], dtype=np.float64)
        limits = limits.reshape(2, space.low.size)
    except (TypeError, ValueError):
        raise InputError(
            f"bounds must be (low, high) with {space.low.size} numbers each, not {bounds!r}"
        ) from None
    unbounded = np.flatnonzero(~(np.abs(limits) < _UNBOUNDED).all(axis=0))
    if unbounded.size:
        raise InputError(
            f"observation dimensions {unbounded.tolist()} are unbounded; "
            "pass bounds=(low, high) with the range that matters, or "
            "--set 'bounds=[[LOW, ...], [HIGH, ...]]'"
        )
    if not (limits[0] < limits[1]).all():
        raise InputError(
            f"each observation needs low < high, not {limits.tolist()}; pass bounds=(low, high)"
        )
    return limits


def action_range(space: gym.Space[Any], learner: str) -> tuple[Floats, Floats]:
    """Return the flat bounds of a continuous action space, or refuse it in `learner`'s name."""
    if not isinstance(space, Box) or not np.issubdtype(space.low.dtype, np.floating):
        raise InputError(
            f"{learner} cannot act in {space}: every learner takes a Box of floats, "
            "and TabularQ and VoronoiQ also take Discrete"
        )
    low, high = space.low.ravel().astype(np.float64), space.high.ravel().astype(np.float64)
    if not ((np.abs([low, high]) < _UNBOUNDED).all() and (low < high).all()):
        raise InputError(f"{learner} needs finite action bounds with low < high, not {space}")
    return low, high


def describe_space(space: gym.Space[Any]) -> dict[str, Any]:
    """Return a Box or a Discrete as JSON values."""
    if isinstance(space, Box):
        return {"low": space.low.tolist(), "high": space.high.tolist(), "dtype": str(space.dtype)}
    assert isinstance(space, Discrete)  # the learners' constructors refuse anything else
    return {"n": int(space.n), "start": int(space.start)}


def described_space(description: dict[str, Any]) -> gym.Space[Any]:
    """Invert `describe_space`."""
    if "n" in description:
        return Discrete(description["n"], start=description["start"])
    dtype = np.dtype(description["dtype"]).type
    return Box(
        np.array(description["low"], dtype), np.array(description["high"], dtype), dtype=dtype
    )


def describe_env(env: gym.Env[Any, Any]) -> dict[str, Any] | None:
    """Return the arguments of `gymnasium.make` that rebuild `env`, or None if none do."""
    spec = getattr(env, "spec", None)
    if spec is None or spec.additional_wrappers:
        return None
    arguments = {"id": spec.id, "max_episode_steps": spec.max_episode_steps, **spec.kwargs}
    arguments.pop("render_mode", None)
    try:
        json.dumps(arguments)
    except TypeError:
        return None
    return arguments
