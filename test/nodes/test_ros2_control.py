"""The guard against the real forward and trajectory controllers."""

import os
import signal
import time

import mock_arm
import numpy as np
import pytest
from harness import stays_still, wait_for_motion, wait_until
from ros2_control import RealControllers, installed
from sensor_msgs.msg import JointState
from stalls import assert_stops_in_time

if not installed():
    pytest.skip("ros2_control comes only with a full ROS 2 install", allow_module_level=True)


def test_a_position_controller_gets_nothing(lab):
    arm = RealControllers(lab, "arm_controller")
    guard, _ = lab.guard_alone([0.2, 0.2], "command_topic:=arm_controller/commands")
    assert guard.wait() == 1
    assert "commands position, not velocity" in guard.output
    time.sleep(0.6)
    assert np.ptp(arm.poses, axis=0).max() == 0


def test_an_inactive_controller_is_waited_for_and_a_kill_stops_an_active_one(lab):
    arm = RealControllers(lab, "velocity_controller", "--inactive")
    guard, _ = lab.guard_alone([0.05, 0.0])
    wait_until(lambda: "velocity_controller to be activated" in guard.output)
    arm.set_state("velocity_controller", "active")
    wait_for_motion(arm)
    arm.set_state("velocity_controller", "inactive")
    wait_until(lambda: "the controller is not active" in guard.output)
    arm.set_state("velocity_controller", "active")
    wait_until(lambda: not arm.command.any())
    assert stays_still(arm)
    assert lab.call("guard/enable").success
    wait_for_motion(arm)
    assert_stops_in_time(lab, arm, lambda: os.kill(guard.popen.pid, signal.SIGKILL))


def test_a_trajectory_keeps_pace_and_ignores_a_second_publisher_of_zeros(lab):
    arm = RealControllers(lab, "joint_trajectory_controller")
    guard, _ = lab.guard_alone([0.4, 0.0], "interface:=trajectory")
    wait_for_motion(arm)
    time.sleep(0.5)
    start, since = arm.position[mock_arm.SHOULDER], time.monotonic()
    time.sleep(1.5)
    assert (arm.position[mock_arm.SHOULDER] - start) / (time.monotonic() - since) > 0.9 * 0.4
    zeros = JointState(name=mock_arm.JOINTS, position=[0.0] * 4, velocity=[0.0] * 4)
    rival, before = lab.probe.create_publisher(JointState, "joint_states", 1), arm.position
    timer = lab.probe.create_timer(0.05, lambda: rival.publish(zeros))
    wait_until(lambda: "jumped" in guard.output)
    timer.cancel()
    time.sleep(0.3)
    assert stays_still(arm)
    assert arm.position == pytest.approx(before, abs=0.2)
