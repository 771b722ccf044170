"""Learners, servos and deep baselines behind one interface, with what their training cost."""

import functools
import importlib.util
import time
from typing import Any, NamedTuple

import gymnasium as gym

from rq_learning.experiments.bench.rigs import Options
from rq_learning.learners.catalogue import ALGORITHMS, create
from rq_learning.servos import SERVOS
from rq_learning.tracking.task import TRACKING

OURS = "cq-plan"
LABELS = {
    OURS: "PlanningClusterQ",
    "servo": "Calibrated servo",
    "servo-ff": "Calibrated servo with feed-forward",
    "servo-kalman": "Calibrated servo with a Kalman predictor",
    "servo-rls": "Uncalibrated servo",
}


class DeepForm(NamedTuple):
    """A deep learner, and how many past actions and changes of ΔP it sees."""

    algorithm: str
    actions: int
    changes: int


_MEMORIES = {
    "": (0, 0),
    " + 2 steps": (2, 2),
    " + our memory": (7, 3),
}
DEEP = {
    algorithm + suffix: DeepForm(algorithm, *memory)
    for algorithm in ("TD3", "SAC", "PPO")
    for suffix, memory in _MEMORIES.items()
}


def deep_available() -> bool:
    """Tell whether the optional extra with the deep learners is installed."""
    return importlib.util.find_spec("stable_baselines3") is not None


class Contender:
    """A policy in training.

    Args:
        name: An `--algorithm`, a servo, or one of `DEEP`.
        env_id: The task, which is made twice: to learn in, and to be scored in.
        options: The env's keyword arguments.
        seed: Fixes the policy and its training episodes.
        settings: The policy's keyword arguments.
    """

    def __init__(
        self, name: str, env_id: str, options: Options, seed: int, settings: Options | None = None
    ) -> None:
        self.env = _Counted(gym.make(env_id, **options))
        self.scoring_env = gym.make(env_id, **options)
        settings = settings or {}
        started = time.process_time()
        self.policy: Any
        if name in SERVOS:
            tracking: Any = self.env.unwrapped  # it is calibrated to the rig as that is now
            self.policy = SERVOS[name](tracking.task, tracking.rig, seed, **settings)
            self.policy.set_env(self.env)
        elif name in ALGORITHMS:
            hints = self.env.get_wrapper_attr("task").hints if env_id == TRACKING else {}
            self.policy = create(name, self.env, seed, settings, hints)
        else:
            from rq_learning.experiments.bench import deep  # an optional extra, and slow to load

            algorithm = DEEP[name].algorithm
            if env_id == TRACKING:
                self.scoring_env = deep.ScaledView(self.scoring_env, *DEEP[name])
                view = deep.ScaledView(self.env, *DEEP[name])
                self.policy = deep.DeepLearner(algorithm, view, seed, deep.TRACKING[algorithm])
            else:
                self.policy = deep.DeepLearner(algorithm, self.env, seed, deep.ZOO_PENDULUM)
        self.cpu_seconds = time.process_time() - started

    def train_to(self, steps: int) -> "Contender":
        """Train until `steps` have been taken in all. PPO goes on to the end of its rollout."""
        if steps > self.env.steps:
            started = time.process_time()
            self.policy.learn(steps - self.env.steps)
            self.cpu_seconds += time.process_time() - started
        return self


@functools.cache
def warm_up(name: str, env_id: str) -> None:
    """Load all that training needs into this process, so that no timed run pays for imports."""
    Contender(name, env_id, {}, 0).train_to(60 if env_id == TRACKING else 110)  # past an update


class _Counted(gym.Wrapper[Any, Any, Any, Any]):
    """Counts steps and terminations, which on tracking are lost targets."""

    steps = 0
    terminations = 0

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        outcome = self.env.step(action)
        self.steps += 1
        self.terminations += outcome[2]
        return outcome
