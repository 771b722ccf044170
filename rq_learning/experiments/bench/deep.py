"""TD3, SAC and PPO from Stable-Baselines3, with their tuned settings."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np
import stable_baselines3
import torch
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.noise import NormalActionNoise

from rq_learning.arrays import Floats
from rq_learning.experiments.bench.rigs import Options

# The edge of the view is scaled to this, so that millimetres matter to a network.
_OFFSET_SCALE = {"TD3": 3.0, "SAC": 3.0, "PPO": 5.0}

_SHARED = {"gamma": 0.5, "learning_rate": 3e-3}
_OFF_POLICY = {
    **_SHARED,
    "tau": 0.02,
    "buffer_size": 50_000,
    "policy_kwargs": {
        "net_arch": [64, 64],
        "optimizer_class": torch.optim.AdamW,
        "optimizer_kwargs": {"weight_decay": 0.3},
    },
}
TRACKING: dict[str, Options] = {
    "TD3": {
        **_OFF_POLICY,
        "gradient_steps": 10,
        "batch_size": 64,
        "learning_starts": 50,
        "action_noise": NormalActionNoise(np.zeros(2), np.full(2, 0.3)),
        "target_policy_noise": 0.05,
    },
    "SAC": {**_OFF_POLICY, "batch_size": 128, "learning_starts": 30, "ent_coef": 0.02},
    "PPO": {
        **_SHARED,
        "n_steps": 100,
        "batch_size": 50,
        "gae_lambda": 0.5,
        "policy_kwargs": {"net_arch": [64, 64], "log_std_init": -1},
    },
}
ZOO_PENDULUM: Options = {"learning_rate": 1e-3}  # the RL Zoo leaves SAC's other defaults


class DeepLearner:
    """A Stable-Baselines3 model on one CPU thread, whose `learn` goes on where it stopped."""

    def __init__(
        self, algorithm: str, env: gym.Env[Any, Any], seed: int, settings: Options
    ) -> None:
        torch.set_num_threads(1)
        build = getattr(stable_baselines3, algorithm)
        # The library writes into the `policy_kwargs` that it is given.
        self._model = build("MlpPolicy", env, seed=seed, device="cpu", **copy.deepcopy(settings))
        self._model.set_logger(Logger(None, []))
        self.predict = self._model.predict

    def learn(self, steps: int) -> None:
        self._model.learn(steps, reset_num_timesteps=False)


class ScaledView(gym.Wrapper[Any, Any, Any, Any]):
    """Scales tracking's observation, and adds that many past actions and changes of ΔP."""

    def __init__(self, env: gym.Env[Any, Any], algorithm: str, actions: int, changes: int) -> None:
        super().__init__(env)
        space: Any = env.observation_space
        reach = np.array([_OFFSET_SCALE[algorithm]] * 2 + [1.0, 1.0])
        self._centre, self._scale = (
            (space.high + space.low) / 2,
            2 * reach / (space.high - space.low),
        )
        self._actions, self._changes = np.zeros((actions, 2)), np.zeros((changes, 2))
        self._last = np.zeros(4)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, self._view().shape)

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**arguments)
        self._actions[:], self._changes[:] = 0, 0
        self._last = self._scaled(observation)
        return self._view(), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        before, self._last = self._last, self._scaled(observation)
        self._actions = np.vstack([action, self._actions])[:-1]
        self._changes = np.vstack(
            [self.env.get_wrapper_attr("task").split(self._last - before)[0], self._changes]
        )[:-1]
        return self._view(), reward, terminated, truncated, info

    def _scaled(self, observation: Floats) -> Floats:
        return (observation - self._centre) * self._scale

    def _view(self) -> Any:
        return np.concatenate([self._last, *self._actions, *self._changes], dtype=np.float32)
