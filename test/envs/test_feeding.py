"""The feeding task."""

import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rq_learning import InputError
from rq_learning.envs.feeding import FORWARD, LEFT, RIGHT, FeedingEnv
from rq_learning.experiments.voronoi_paper.feeding_runs import FEEDING, scripted_run


def placed(x, y, heading, **settings):
    env = FeedingEnv(**settings)
    env.reset(seed=0)
    env.x, env.y, env.heading = x, y, math.radians(heading)
    return env


@pytest.mark.parametrize(("areas", "dimensions"), [(1, 2), (2, 4), (7, 14), ([[0, 100]], 2)])
def test_passes_gymnasiums_checks(areas, dimensions):
    env = gym.make(FEEDING, areas=areas).unwrapped
    check_env(env)
    assert env.observation_space.shape == (dimensions,)
    assert env.bearings == tuple(range(dimensions))[1::2]


def test_observes_distance_and_bearing_with_left_positive():
    env = placed(23, 75, 0)
    np.testing.assert_allclose(env.step(FORWARD)[0], [50, -math.pi / 2, 50, 0], atol=1e-6)
    np.testing.assert_allclose(np.degrees(env.step(RIGHT)[0][1::2]), [-60, 30], atol=1e-4)
    for _ in range(5):
        observation = env.step(LEFT)[0]
    np.testing.assert_allclose(np.degrees(observation[1::2]), [150, -120], atol=1e-4)


def test_walls_clip_each_axis():
    env = placed(99.5, 50, 30)
    env.step(FORWARD)
    assert (env.x, env.y) == pytest.approx((100, 51))


def test_entering_an_area_pays_and_ends_the_episode():
    env = placed(75, 66.5, 90)
    assert [env.step(FORWARD)[1:3] for _ in range(2)] == [(0, False), (1, True)]


def test_never_starts_in_an_area():
    env = FeedingEnv(area_radius=30)
    assert min(env.reset(seed=seed)[0][::2].min() for seed in range(50)) > 30


def test_going_to_the_nearest_area_takes_about_twenty_steps():
    assert 450 < scripted_run(2, seed=0, period=10_000) < 550


def test_picture_shows_the_areas_and_the_agent_with_y_upwards():
    picture = placed(20, 90, 0, render_mode="rgb_array").render()
    floor, area, agent = picture[100, 100], picture[300, 100], picture[40, 80]
    assert (floor.min() > 200, area.argmax(), agent.argmax()) == (True, 1, 2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"areas": 0}, "1 to 100 areas"),
        ({"areas": 10**12}, "1 to 100 areas"),
        ({"areas": [[10, 101]]}, "from 0 to 100"),
        ({"areas": [[10, 10, 10]]}, r"must be \(x, y\)"),
        ({"area_radius": 200}, "nowhere to start"),
        ({"area": 2}, "did you mean 'areas'"),
    ],
)
def test_a_bad_arena_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        FeedingEnv(**settings).reset(seed=0)


def test_a_bad_action_is_refused():
    with pytest.raises(InputError, match="not 3"):
        placed(50, 50, 0).step(3)
