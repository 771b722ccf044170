"""The goal planner on arms other than the SCARA, from scratch."""

import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rq_learning
from rq_learning import InputError, PlanningClusterQ
from rq_learning.envs.arm_tracking import ArmTrackingEnv
from rq_learning.experiments.bench.arm_runs import OURS, arm_run, arm_trace
from rq_learning.experiments.bench.arms import HOBBY
from rq_learning.experiments.bench.rate import motion_run
from rq_learning.learners.planning import backlash
from rq_learning.tracking.task import TRACKING


def test_no_joint_strays_by_three_degrees_while_the_probes_last():
    rig = {"robot": "xarm6", "motion": "still", "displacement": (0, 0, 0)}
    joints = arm_trace(OURS, rig, 0, 2.5, {})["joints"]
    assert 1 < np.degrees(np.abs(joints - ArmTrackingEnv(**rig).robot.start).max()) < 3


def test_six_joints_follow_a_marker():
    trace = arm_trace(OURS, {"robot": "xarm6"}, 0, 7, {})
    assert trace["error"][150:].mean() < 3.2
    assert np.degrees(trace["tilt"][150:].mean()) < 5


def test_seven_joints_reach_a_marker_that_is_turned_and_tilted():
    trace = arm_trace(OURS, {"robot": "panda", "motion": "still"}, 3, 6, {})
    assert np.degrees(trace["rotation"][0]) > 50
    assert trace["distance"][-15:].mean() < 0.0005
    assert np.degrees(trace["rotation"][-1]) < 0.5


@pytest.mark.parametrize("seed", [6, 26])
def test_a_run_of_noise_in_the_tilt_does_not_stir_an_arm_at_rest(seed):
    trace = arm_trace(OURS, {"robot": "xarm6", "motion": "still"}, seed, 5, {})
    assert np.degrees(trace["rotation"][-20:]).max() < 0.3


def test_a_marker_near_the_edge_stays_in_view_with_or_without_the_kinematics():
    for kinematics in (True, False):
        rig = {"robot": "xarm6", "motion": "still", "kinematics": kinematics}
        trace = arm_trace(OURS, rig, 18, 2, {})
        assert not trace["lost"]
        assert trace["error"][-1] < trace["error"][0] / 4


def test_a_saved_policy_tracks_frozen_at_a_pose_far_from_where_it_learned(tmp_path):
    env = ArmTrackingEnv(robot="xarm6")
    learner = PlanningClusterQ(env, seed=0, period=env.task.period, **env.task.hints)
    learner.learn(120).save(tmp_path / "arm.npz")
    policy, state, errors = rq_learning.load(tmp_path / "arm.npz"), None, []
    far = ArmTrackingEnv(robot="xarm6", start_positions=(1, 0.2, -1.5, 0.8, 0.9, 2.5))
    observation = far.reset(seed=1)[0]
    for _ in range(60):
        action, state = policy.predict(observation, state)
        observation, *_, info = far.step(action)
        errors.append(info["error"])
    assert np.mean(errors[15:]) < 4


@pytest.mark.parametrize("screws", [{0: [1] * 6}, dict.fromkeys(range(6), (1, 2, 3))])
def test_screws_that_do_not_fit_the_axes_are_refused(screws):
    env = ArmTrackingEnv(robot="xarm6")
    with pytest.raises(InputError, match="six numbers for each of actions 0 to 5"):
        PlanningClusterQ(env, **env.task.hints | {"screws": screws})


def test_a_joint_at_its_limit_hands_its_work_to_the_others():
    start = (2.87, -0.2, 0, -2, 0, 1.8, 0)
    rig = {"robot": "panda", "motion": "turntable", "start_positions": start}
    trace = arm_trace(OURS, rig, 0, 8, {})
    assert trace["joints"][:, 0].max() > 2.87
    assert trace["error"][150:].mean() < 4


def test_spare_joints_come_back_when_the_marker_does():
    rig = {
        "robot": "panda",
        "motion": "turntable",
        "keep": ["centre"],
        "turntable_speed": math.pi / 2,
        "turntable_radius": 0.04,
    }
    joints = arm_trace(OURS, rig, 0, 10, {})["joints"]
    assert np.degrees(joints[-1] - joints[-121]) == pytest.approx(0, abs=1)


def test_hobby_servos_follow_and_come_to_rest():
    assert arm_run(OURS, HOBBY, 0, 8, {})["aim"] < 0.6
    resting = arm_run(OURS, HOBBY | {"motion": "still"}, 1, 9, {})
    assert resting["last_move"] < 7
    assert resting["aim"] < 0.6


def test_a_swing_before_a_prompt_camera_does_not_pass_for_a_change():
    assert motion_run("cq-plan", "swing", 0.0, 1, {}, 16)["error_mm"] < 1.2


def test_an_elbow_that_has_bent_the_wrong_way_comes_back_through_straight():
    env = gym.make(TRACKING, period=1 / 30).unwrapped
    learner, elbows = PlanningClusterQ(env, seed=3, **env.task.hints).learn(150), []
    learner.start_episode()
    env.arm.place(np.array([1.5, -0.3]))
    env.scene.target.position, env.scene.target.advance = 0.9 * env.scene.tip, lambda _: None
    observation = env.step(np.zeros(2))[0]
    for _ in range(240):
        action = learner.act(observation)
        after, reward, _, _, info = env.step(action)
        learner.observe(observation, action, reward, after, duration=1 / 30)
        observation = after
        elbows.append(after[3])
    assert min(elbows) < -0.4
    assert info["error"] < 0.005


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1, 1), max_size=10), st.floats(0, 1))
def test_a_link_stays_within_the_play_and_never_outruns_its_motor(moves, play):
    slack = np.zeros(1)
    links = [backlash.follow(slack, np.array([move]), np.array([play]))[0] for move in moves]
    assert sum(moves) - sum(links) == pytest.approx(slack[0], abs=1e-9)
    assert abs(slack[0]) <= play / 2
    assert (np.abs(links) <= np.abs(moves) + 1e-9).all()
