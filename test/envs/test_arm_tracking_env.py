import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rq_learning.errors import InputError

ARM = "rq_learning/ArmTracking-v0"


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
@pytest.mark.parametrize(
    ("options", "features", "joints"),
    [
        ({}, 6, 7),
        ({"robot": "five-joint"}, 4, 5),
        ({"robot": "xarm6", "keep": ["centre", "angle"], "mirrored": True}, 3, 6),
        ({"robot": "scara", "fixed_camera": True}, 2, 2),
        ({"robot": "pan-tilt", "corners": True}, 8, 2),
    ],
)
def test_it_is_a_gymnasium_env_that_keeps_what_the_joints_can(options, features, joints):
    env = gym.make(ARM, **options).unwrapped
    check_env(env, skip_render_check=True)
    assert (len(env.task.features), len(env.task.axes)) == (features, joints)


@pytest.mark.parametrize("mirrored", [False, True])
def test_it_starts_at_the_goal_and_ends_when_the_arm_looks_away(mirrored):
    env = gym.make(ARM, pixel_noise=0, mirrored=mirrored)
    observation, info = env.reset(seed=0)
    assert env.unwrapped.task.offset(observation) == pytest.approx(0, abs=1e-6)
    assert list(info.values()) == pytest.approx([0] * 5, abs=1e-6)
    rewards, lost = [], False
    while not lost:
        _, reward, lost, _, info = env.step(np.eye(7)[0])
        rewards.append(reward)
    assert sum(rewards) < 0 < 100 < info["error"]
    with pytest.raises(InputError, match="7 finite velocities"):
        env.step(np.zeros(2))


def test_the_picture_shows_the_arm_beside_the_cameras_view():
    env = gym.make(ARM, robot="pan-tilt", render_mode="rgb_array")
    env.reset(seed=0)
    assert all(half.std() > 10 for half in np.hsplit(env.render(), 2))
