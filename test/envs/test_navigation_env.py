import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import assume, given
from hypothesis import strategies as st

from rq_learning import InputError
from rq_learning.envs.navigation import NavigationEnv, NavigationSettings

points = st.tuples(st.floats(0, 400), st.floats(0, 400))


def first_step(action, **settings):
    env = NavigationEnv(**settings)
    env.reset()
    return env.step(np.array(action))


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
@pytest.mark.parametrize("move_limit", ["axis", "length"])
def test_passes_the_gymnasium_checks(move_limit):
    check_env(gym.make("rq_learning/Navigation-v0", move_limit=move_limit).unwrapped)


@pytest.mark.parametrize(
    ("move_limit", "position", "reward"),
    [("axis", (60, 60), (50 - 1300**0.5) / 200**0.5), ("length", (56, 58), 1.0)],
)
def test_a_move_is_limited_and_rewarded_for_its_progress(move_limit, position, reward):
    # The goal is 50 away; from (60, 60) it is √1300 away, and the largest move is √200.
    after, earned, *_ = first_step((30, 40), goal=(80, 90), move_limit=move_limit)
    assert after == pytest.approx(position)
    assert earned == pytest.approx(reward)


def test_walls_clip_and_retreat_costs():
    after, reward, terminated, *_ = first_step((-10, 0), start=(4, 0), goal=(100, 0))
    assert after == pytest.approx((0, 0))
    assert reward == pytest.approx(-4 / math.sqrt(200))
    assert not terminated


def test_reaching_the_goal_ends_the_episode():
    assert first_step((10, 0), goal=(74, 50))[2]
    assert not first_step((10, 0), goal=(76, 50))[2]


@given(points, points, st.sampled_from(["axis", "length"]))
def test_fewest_steps_is_what_heading_for_the_goal_takes(start, goal, move_limit):
    assume(math.dist(start, goal) > 16)
    env = NavigationEnv(start=start, goal=goal, goal_radius=15.001, move_limit=move_limit)
    position, steps, arrived = env.reset()[0], 0, False
    while not arrived:
        position, _, arrived, _, _ = env.step(goal - position)
        steps += 1
    assert steps == env.task.fewest_steps()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"size": 100}, "goal must lie in the field"),
        ({"start": (345, 345)}, "already within"),
        ({"move_limit": "round"}, "axis, length"),
    ],
)
def test_an_impossible_task_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        NavigationSettings(**settings)


@pytest.mark.parametrize("action", [(1, math.nan), (1, 2, 3)])
def test_a_bad_action_is_refused(action):
    with pytest.raises(InputError, match="two finite"):
        first_step(action)
