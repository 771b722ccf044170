"""The servos use the true Jacobian or find it, and track."""

import gymnasium as gym
import numpy as np
import pytest
from tasks import TASK

from rq_learning import InputError
from rq_learning.experiments.bench.contenders import Contender
from rq_learning.runs.evaluation import tracking_score, tracks_within
from rq_learning.servos import SERVOS
from rq_learning.servos.calibrated import image_jacobian
from rq_learning.sim import kinematics
from rq_learning.sim.rig import Rig
from rq_learning.tracking.task import TRACKING

ODD_RIG = {"camera_yaw": 2.0, "mirrored": True, "motor_gains": (-1.0, 1.0)}


@pytest.mark.parametrize("options", [{}, ODD_RIG, {"overhead": True, "link_lengths": (0.4, 0.2)}])
def test_the_jacobian_matches_finite_differences(options):
    rig, joints = Rig(**options), np.array([0.7, 1.3])
    target = kinematics.tip_position(rig, joints) + np.array([0.04, -0.06])
    offset = kinematics.target_offset(rig, joints, target)
    nudges = 1e-7 * np.diag(rig.motor_gains)
    shifts = [kinematics.target_offset(rig, joints + nudge, target) - offset for nudge in nudges]
    jacobian = image_jacobian(rig, offset, joints)
    assert jacobian == pytest.approx(np.transpose(shifts) / 1e-7, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "gain", "error_mm"), [("servo", 1.5, 7), ("servo-ff", 1, 5), ("servo-rls", 1.5, 8)]
)
def test_each_servo_tracks_on_an_odd_rig(name, gain, error_mm):
    servo = Contender(name, TRACKING, ODD_RIG, 0, {"gain": gain}).train_to(100)
    score = tracking_score(servo.policy, servo.scoring_env, episodes=3)
    assert score.error_mm < error_mm
    assert score.lost == servo.env.terminations == 0
    assert tracks_within(servo.policy, servo.scoring_env, score.error_mm + 0.01, episodes=3)
    assert not tracks_within(servo.policy, servo.scoring_env, score.error_mm - 0.01, episodes=3)


@pytest.mark.parametrize("name", SERVOS)
def test_the_defaults_are_stable_with_late_commands(name):
    servo = Contender(name, TRACKING, {"command_delay": 1}, 0).train_to(100)
    assert tracks_within(servo.policy, servo.scoring_env, 18, episodes=3)


@pytest.mark.parametrize("name", SERVOS)
def test_act_and_batched_predict_agree_with_predict(name):
    env = gym.make(TRACKING)
    servo = SERVOS[name](TASK, Rig(), 0)
    observation, _ = env.reset(seed=0)
    for step in range(30):
        if step == 20:
            servo.start_episode()
            state = None
        action = servo.act(observation)
        assert env.action_space.contains(action)
        if step >= 20:
            states = None if state is None else np.tile(state, (2, 1))
            batch, _ = servo.predict([observation] * 2, states, episode_start=[False, True])
            single, state = servo.predict(observation, state)
            assert np.array_equal(batch, [action, servo.predict(observation)[0]])
            assert np.array_equal(single, action)
        after, reward, *_ = env.step(action)
        servo.observe(observation, action, reward, after)
        observation = after


@pytest.mark.parametrize("name", SERVOS)
def test_commands_are_finite_with_the_arm_outstretched(name):
    action, _ = SERVOS[name](TASK, Rig()).predict([0.1, 0.1, 0.0, 0.0])
    assert TASK.spaces.action_space.contains(action)


def test_bad_input_is_named():
    with pytest.raises(InputError, match="did you mean 'gain'"):
        SERVOS["servo"](TASK, Rig(), gian=1)
    with pytest.raises(InputError, match="finite"):
        SERVOS["servo"](TASK, Rig()).act([np.nan, 0, 0, 0])
