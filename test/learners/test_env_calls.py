"""Hand-written envs' habits work, or are named."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from rq_learning import InputError, TabularQ
from rq_learning.learners.catalogue import ALGORITHMS, create
from rq_learning.learners.spaces import Spaces


class Tidy(gym.Env):
    observation_space, action_space = Box(-9, 9, (2,)), Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        self.state = np.ones(2)
        return self.state.copy(), {}

    def step(self, action):
        self.state[0] += 2 * action[0]
        return self.state.copy(), -abs(self.state[0]), bool(abs(self.state[0]) > 5), False, {}


class Untidy(Tidy):
    """Scales the action in place, hands out its own buffer, and answers in arrays of one."""

    def step(self, action):
        action *= 2
        self.state[:1] += action
        return [self.state, -abs(self.state[:1]), abs(self.state[:1]) > 5, 0, None]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_untidy_env_teaches_the_same(algorithm):
    tidy, untidy = (create(algorithm, env(), 0, {}).learn(60).saved() for env in (Tidy, Untidy))
    np.testing.assert_equal(untidy, tidy)


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize(
    ("methods", "cause"),
    [
        ({"reset": lambda self: (np.ones(2), {})}, "seed=None"),
        ({"reset": lambda self, **_: np.ones(2)}, r"must return \(observation, info\)"),
        ({"reset": lambda self, **_: (1.0, 1.0)}, r"must return \(observation, info\)"),
        ({"step": lambda self, _: (np.ones(2), 0, False, {})}, "terminated, truncated"),
        ({"step": lambda self, _: None}, "terminated, truncated"),
        ({"step": lambda self, _: (np.ones(2), None, False, False, {})}, "reward must be one"),
        ({"step": lambda self, _: (np.ones(2), np.ones(2), 0, 0, {})}, "reward must be one"),
        ({"step": lambda self, _: ({"x": 1}, 0, False, False, {})}, "2 finite numbers"),
    ],
)
def test_a_broken_contract_is_named_and_teaches_nothing(methods, cause, wrapped):
    env = type("Broken", (Tidy,), methods)()
    model = TabularQ(gym.wrappers.TimeLimit(env, 10) if wrapped else env)
    with pytest.raises(InputError, match=cause):
        model.learn(5)
    assert model.num_timesteps == 0


def test_an_envs_own_bug_comes_through_and_the_next_call_starts_a_new_episode():
    class Fails(Tidy):
        def step(self, action):
            result = super().step(action)
            faults.pop()()
            return result

    faults, steps = [int, lambda: int("its own bug"), int], []
    model = TabularQ(Fails(), seed=0)
    with pytest.raises(ValueError, match=r"^invalid literal"):
        model.learn(3)
    model.learn(1, steps.append)
    assert list(steps[0].observation) == [1, 1]


@pytest.mark.parametrize("action", [-1, 3, 0.5, None])
def test_a_discrete_action_outside_its_space_is_refused(action):
    with pytest.raises(InputError, match="an action must be"):
        TabularQ(Spaces(Box(0, 1, (1,)), Discrete(3))).observe([0], action, 0, [0])
