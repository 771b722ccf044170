"""Scoring a deterministic policy on episodes that it has not seen."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import gymnasium as gym
import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners import env_calls
from rq_learning.learners.controller import Controller

EPISODES = 20
# Training episodes draw their seeds from 2⁶³ values, so they never meet these.
FIRST_SEED = 1_000_000
SETTLING_STEPS = 10
LOST_ERROR = 0.1  # [m] counted for each step after the target is lost


class Policy(Protocol):
    """Anything with Stable-Baselines3's `predict`."""

    def predict(
        self,
        observation: Any,
        state: Any = ...,
        episode_start: Any = ...,
        deterministic: bool = ...,
    ) -> tuple[Any, Any]: ...


class TrackingScore(NamedTuple):
    """The mean true ‖ΔP‖ [mm] after the settling steps, and the number of episodes lost."""

    error_mm: float
    lost: int


def play(
    policy: Policy, env: gym.Env[Any, Any], seed: int
) -> Iterator[tuple[Any, float, bool, dict[str, Any]]]:
    """Yield the observation, reward, `terminated` and info after each step of one episode."""
    observation = env_calls.reset(env, seed)
    state, terminated, truncated = None, False, False
    timing = {"duration": env_calls.step_duration(env)} if isinstance(policy, Controller) else {}
    while not (terminated or truncated):
        action, state = policy.predict(observation, state=state, deterministic=True, **timing)
        observation, reward, terminated, truncated, info = env_calls.step(env, action)
        yield observation, reward, terminated, info


def episode_returns(
    policy: Policy, env: gym.Env[Any, Any], episodes: int = EPISODES, first_seed: int = FIRST_SEED
) -> Floats:
    """Return each episode's sum of rewards. `env` must not be the one that a model learns in."""
    seeds = range(first_seed, first_seed + episodes)
    return np.array([sum(reward for _, reward, _, _ in play(policy, env, seed)) for seed in seeds])


def tracking_score(
    policy: Policy, env: gym.Env[Any, Any], episodes: int = EPISODES, first_seed: int = FIRST_SEED
) -> TrackingScore:
    """Score steps 10 to 99 of tracking episodes. `env` must not be the one a model learns in."""
    scores = [_episode_score(policy, env, first_seed + episode) for episode in range(episodes)]
    errors, lost = zip(*scores, strict=True)
    return TrackingScore(float(np.mean(errors)), sum(lost))


def tracks_within(
    policy: Policy, env: gym.Env[Any, Any], error_mm: float, episodes: int = EPISODES
) -> bool:
    """Tell whether the error is at most `error_mm` with no episode lost; a miss is found early."""
    total = 0.0
    for episode in range(episodes):
        score = _episode_score(policy, env, FIRST_SEED + episode)
        total += score.error_mm
        if score.lost or total > episodes * error_mm:
            return False
    return True


def _episode_score(policy: Policy, env: gym.Env[Any, Any], seed: int) -> TrackingScore:
    assert env.spec is not None
    assert env.spec.max_episode_steps is not None
    errors = np.full(env.spec.max_episode_steps, LOST_ERROR)
    lost = 0
    for step, (_, _, terminated, info) in enumerate(play(policy, env, seed)):
        errors[step] = info["error"]
        lost += terminated
    return TrackingScore(1000 * float(errors[SETTLING_STEPS:].mean()), lost)
