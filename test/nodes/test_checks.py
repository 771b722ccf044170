"""The guard believes no controller, joint or picture without cause."""

import math
import time

import mock_arm
import numpy as np
import pytest
from harness import moving_arm, stays_still, wait_for_motion, wait_until
from mock_arm import ELBOW, SHOULDER
from rclpy import create_node
from sensor_msgs.msg import JointState
from stalls import STOP_TIME
from std_msgs.msg import Float64MultiArray

import rq_learning

TRAJECTORY = "interface:=trajectory"


def steps_learned(lab):
    return int(lab.status("learner")["steps_learned"])


def learn_at_least(lab, steps):
    """Return the count of the first report that shows as many; a busy machine drops frames."""
    return wait_until(lambda: (count := steps_learned(lab)) >= steps and count)


@pytest.mark.parametrize(
    ("kind", "parameters", "remedy"),
    [
        ("position", (), "commands position, not velocity. Set command_topic"),
        ("effort", (), "commands effort"),
        ("velocity", (TRAJECTORY, "command_topic:=velocity_controller/commands"), "Set interface"),
    ],
)
def test_a_controller_of_another_kind_gets_nothing(lab, kind, parameters, remedy):
    arm = lab.arm(kind=kind)
    guard, _ = lab.guard_alone([0.2, 0.2], *parameters)
    assert guard.wait() == 1
    assert remedy in guard.output
    assert arm.commands == arm.faults == []


def test_a_recorder_is_no_controller(lab):
    heard, recorder = [], lab.spin(create_node("rosbag2_recorder", namespace=lab.namespace))
    recorder.create_subscription(Float64MultiArray, "velocity_controller/commands", heard.append, 9)
    arm = lab.arm()
    arm.destroy_subscription(arm.cable)
    guard, _ = lab.guard_alone([0.2, 0.2])
    wait_until(lambda: "Waiting for a controller" in guard.output)
    assert "WARN" not in guard.output  # discovery alone can take this long
    wait_until(lambda: "WARN" in guard.output)
    assert heard == []


def test_a_plain_driver_moves_once_its_limits_are_known_and_a_wrap_changes_nothing(lab):
    arm = lab.arm(kind="plain", description=None)
    arm.position = np.array([0.1, 2.9, 0.8, 0.3])
    arm.reading = lambda position: (position + math.pi) % math.tau - math.pi
    order = f"controller_joints:={mock_arm.JOINTS}"
    guard, _ = lab.guard_alone([0.0, 0.8], order)
    wait_until(lambda: "Waiting for the limits of shoulder" in guard.output)
    guard.close()
    assert arm.commands == []
    guard, _ = lab.guard_alone(
        [0.0, 0.8], order, "lower_limits:=[0., 2.6]", "upper_limits:=[2., 3.6]"
    )
    wait_until(lambda: arm.position[ELBOW] > 3.5)
    time.sleep(1)
    assert np.max(arm.poses, axis=0)[ELBOW] < 3.6
    assert "Holding still" not in guard.output


def test_an_inactive_controller_is_waited_for_and_its_loss_latches(lab):
    arm = lab.arm()
    arm.active = False
    lab.spin(mock_arm.MockManager(arm))
    guard, _ = lab.guard_alone([0.05, 0.0])
    wait_until(lambda: "velocity_controller to be activated" in guard.output)
    assert arm.commands == []
    arm.active = True
    wait_for_motion(arm)
    arm.active = False
    wait_until(lambda: "the controller is not active" in guard.output)
    arm.active = True
    time.sleep(STOP_TIME)
    assert stays_still(arm, 1.5)


@pytest.mark.parametrize("kind", ["velocity", "trajectory"])
def test_a_protective_stop_latches_teaches_nothing_and_ends_in_no_leap(lab, kind):
    arm, run = moving_arm(lab, kind=kind)
    learned = learn_at_least(lab, 60)
    arm.active, held, arm.camera.ball_speed = False, arm.position, 0
    arm.camera.ball = arm.camera.ball + 0.03
    wait_until(lambda: "did not move as commanded" in run.output)
    time.sleep(1.2)
    assert 0 < steps_learned(lab) <= learned + 2
    arm.active = True
    assert stays_still(arm, 0.5)
    assert arm.position == pytest.approx(held, abs=0.02)


def test_a_second_publisher_of_joint_states_gets_no_point_out(lab):
    arm = lab.arm(kind="trajectory")
    rival = lab.probe.create_publisher(JointState, "joint_states", 1)
    lab.probe.create_timer(0.1, lambda: rival.publish(JointState(name=["wrist"], position=[0.0])))
    guard, _ = lab.guard_alone([0.2, 0.2], TRAJECTORY)
    wait_until(lambda: "the reading of wrist jumped" in guard.output)
    assert lab.call("guard/enable").success
    time.sleep(1)
    assert arm.points == []


def test_readings_that_drop_to_zero_stop_a_trajectory_with_no_fast_point(lab):
    arm = lab.arm(kind="trajectory")
    guard, _ = lab.guard_alone([0.3, 0.3], TRAJECTORY)
    wait_for_motion(arm)
    time.sleep(0.5)
    arm.reading = lambda position: 0 * position
    wait_until(lambda: "jumped" in guard.output)
    arm.reading = lambda position: position
    time.sleep(0.3)
    assert stays_still(arm)
    assert np.abs([each for _, each in arm.commands]).max() <= 0.3 + 1e-6
    assert np.min(arm.points, axis=0) == pytest.approx(mock_arm.START)


@pytest.mark.parametrize("from_setpoint", [False, True])
def test_a_trajectory_keeps_pace_on_a_lagging_sagging_drive_and_holds_still(lab, from_setpoint):
    arm = lab.arm(kind="trajectory", lag=0.06, sag=0.003, from_setpoint=from_setpoint)
    _, wanted = lab.guard_alone([0.6, 0.0], TRAJECTORY)
    wait_for_motion(arm)
    time.sleep(0.7)
    start, since = arm.position[SHOULDER], time.monotonic()
    time.sleep(1.2)
    now, gone = time.monotonic(), arm.position[SHOULDER] - start
    assert gone / (now - since - lab.stalls.between(since, now)) > 0.9 * 0.6
    wanted.velocity = [0.0, 0.0]
    time.sleep(0.7)
    first = len(arm.poses)
    for service in ("stop", "enable", "stop", "enable"):
        assert lab.call(f"guard/{service}").success
    time.sleep(0.5)
    assert np.ptp(arm.poses[first:], axis=0).max() < 5e-4


def test_a_prismatic_joint_moves_in_metres(lab):
    arm = lab.arm()
    guard, wanted = lab.guard_alone([5.0, 0.0], "joints:=[lift, elbow]")
    wanted.name = ["lift", "elbow"]
    wait_until(lambda: arm.position[0] > 0.19)
    time.sleep(0.5)
    assert np.max(arm.poses, axis=0)[0] < 0.2
    assert np.abs([each for _, each in arm.commands]).max() == pytest.approx(0.1)
    assert "lift from 0 to 0.2 m at up to 0.1 m/s" in guard.output


def test_a_frozen_picture_stops_the_arm_and_spoils_no_policy_or_bag(lab):
    arm, run = moving_arm(lab, "--policy", "arm.npz", "--record", "bag")
    learned = learn_at_least(lab, 150)
    arm.camera.frozen, start, first = True, arm.position, len(arm.poses)
    wait_until(lambda: "no effect on the target" in run.output)
    time.sleep(STOP_TIME)
    assert stays_still(arm, 0.5)
    assert np.abs(np.array(arm.poses[first:]) - start).max() < 0.4
    run.press_ctrl_c()
    assert run.wait() == 0
    assert "Stopped at step" in run.output
    # The 2 s before the doubt go too, and the time back to the copy before them.
    assert learned / 5 < rq_learning.load(lab.folder / "arm.npz").num_timesteps <= learned + 3
    assert lab.start(*lab.command, "train", "--bag", "bag", "--policy", "bag.npz").wait() == 0
    assert rq_learning.load(lab.folder / "bag.npz").num_timesteps <= learned + 3
