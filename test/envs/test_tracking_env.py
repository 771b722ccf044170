import math
import shutil
import subprocess

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from rq_learning import InputError
from rq_learning.share import share_path
from rq_learning.sim import kinematics
from rq_learning.sim.rig import Rig
from rq_learning.sim.target import Target
from rq_learning.tracking.task import TRACKING

lengths = st.tuples(st.floats(0.2, 0.5), st.floats(0.15, 0.35))
poses = st.tuples(st.floats(0.3, 1.5), st.floats(0.3, 2.5)).map(np.array)


@given(lengths, poses)
def test_kinematics_agree_with_complex_numbers_and_finite_differences(links, joints):
    rig = Rig(link_lengths=links)
    tip = kinematics.tip_position(rig, joints)
    assert complex(*tip) == pytest.approx(links @ np.exp(1j * np.cumsum(joints)))
    nudged = [kinematics.tip_position(rig, joints + 1e-7 * axis) - tip for axis in np.eye(2)]
    assert kinematics.tip_jacobian(rig, joints) == pytest.approx(
        np.transpose(nudged) / 1e-7, abs=1e-5
    )
    if tip[1] > 0:
        assert kinematics.joints_reaching(rig, tip) == pytest.approx(joints)


def test_the_target_keeps_its_mean_speed_and_its_sector():
    target, speeds = Target(Rig(), np.random.default_rng(0)), []
    for _ in range(20_000):
        target.advance(0.1)
        speeds.append(math.hypot(*target.velocity))
        assert 0.236 < math.hypot(*target.position) < 0.518
        assert 29.99 < math.degrees(math.atan2(*target.position[::-1])) < 150.01
    assert np.mean(speeds) == pytest.approx(0.08, rel=0.05)


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
@pytest.mark.parametrize("backend", ["kinematic", "pybullet"])
def test_the_env_passes_check_env(backend):
    env = gym.make(TRACKING, backend=backend, render_mode="rgb_array")
    check_env(env.unwrapped)
    env.reset(seed=0)
    assert env.render().shape == (360, 480, 3)
    env.close()


@settings(max_examples=8)
@given(lengths, st.floats(-3, 3), st.booleans(), st.booleans(), st.integers(0, 2))
def test_rendered_frames_and_dynamics_agree_with_the_kinematics(
    links, yaw, mirrored, overhead, delay
):
    rig = {"link_lengths": links, "camera_yaw": yaw, "mirrored": mirrored, "overhead": overhead}
    runs = []
    for backend in ("kinematic", "pybullet"):
        env = gym.make(TRACKING, backend=backend, motor_gains=[-1, 0.5], command_delay=delay, **rig)
        first, _ = env.reset(seed=4)
        runs.append([first, *(env.step(np.array([0.05, 0.1]))[0] for _ in range(3))])
        env.close()
    assert np.array(runs[1]) == pytest.approx(np.array(runs[0]), abs=0.0007)
    assert runs[0][3][2:] - runs[0][0][2:] == pytest.approx(
        (3 - delay) * np.array([-0.005, 0.005]), abs=1e-6
    )


def test_the_reward_is_progress_and_a_lost_target_ends_the_episode():
    env = gym.make(TRACKING)
    _, before = env.reset(seed=1)
    _, reward, terminated, _, after = env.step(np.array([9.0, 0.0]))
    assert reward == pytest.approx((before["error"] - after["error"]) / (0.8 * math.radians(5)))
    while not terminated:
        observation, _, terminated, truncated, after = env.step(np.array([9.0, 0.0]))
        assert not truncated
    assert after["error"] > 0.1
    assert observation in env.observation_space


def test_bad_options_and_actions_are_named():
    with pytest.raises(InputError, match="did you mean 'camera_yaw'"):
        gym.make(TRACKING, camera_jaw=1)
    env = gym.make(TRACKING)
    env.reset(seed=0)
    with pytest.raises(InputError, match="finite"):
        env.step(np.array([math.nan, 0]))


@pytest.mark.skipif(not shutil.which("check_urdf"), reason="liburdfdom-tools is not installed")
def test_the_urdf_is_valid():
    tree = subprocess.check_output(["check_urdf", share_path("urdf/scara.urdf")], text=True)
    assert "camera_optical_frame" in tree
