"""Whatever fails, the driver gets zero."""

import math
import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from harness import moving_arm, stays_still, wait_for_motion, wait_until
from stalls import STOP_TIME, assert_stops_in_time

import rq_learning
from rq_learning.graph.topics import MONITOR_VARIABLE
from rq_learning.share import share_path


@pytest.mark.parametrize("victim", ["learner", "feature_extractor", "guard", "watchdog", "track"])
def test_a_kill_stops_the_arm_and_ends_the_run(lab, victim):
    arm, run = moving_arm(lab)
    assert_stops_in_time(lab, arm, lambda: os.kill(run.family()[victim], signal.SIGKILL))
    assert run.wait() != 0
    wait_until(lambda: not run.survivors())
    assert not arm.command.any()
    assert "Traceback" not in run.output


def test_a_kill_of_the_whole_job_stops_the_arm(lab):
    arm, run = moving_arm(lab)
    assert_stops_in_time(lab, arm, lambda: os.killpg(run.popen.pid, signal.SIGKILL))


def test_a_freeze_stops_the_arm_until_it_is_enabled_again(lab):
    arm, run = moving_arm(lab)
    arm.camera.ball_speed = 0.01
    for name, pid in run.family().items():
        assert_stops_in_time(lab, arm, lambda pid=pid: os.kill(pid, signal.SIGSTOP))
        seen = len(arm.commands)
        os.kill(pid, signal.SIGCONT)
        time.sleep(1)
        # A guard that froze in the act of publishing completes that one command.
        assert sum(each.any() for _, each in arm.commands[seen:]) <= (name == "guard"), name
        assert not arm.command.any(), name
        assert lab.call("guard/enable").success
        wait_for_motion(arm)
        time.sleep(0.3)


def test_the_arm_waits_until_the_guard_would_notice_a_freeze_of_track(lab, monkeypatch):
    monkeypatch.setenv(MONITOR_VARIABLE, "track_all")
    arm = lab.arm()
    guard, _ = lab.guard_alone([0.2, 0.2])
    wait_until(lambda: "Waiting for track_all" in guard.output)
    assert not any(each.any() for _, each in arm.commands)
    beats = lab.probe.create_publisher(DiagnosticStatus, "tracking/heartbeats", 1)
    lab.probe.create_timer(0.05, lambda: beats.publish(DiagnosticStatus(name="track_all")))
    wait_for_motion(arm)


@pytest.mark.parametrize("profile", [None, "config/large_images.xml"])
def test_guard_and_watchdog_keep_off_shared_memory_which_a_kill_can_lock(lab, monkeypatch, profile):
    if profile:
        monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(share_path(profile)))
    _, run = moving_arm(lab)
    mapped = {name: Path(f"/proc/{pid}/maps").read_text() for name, pid in run.family().items()}
    assert "/dev/shm/fast" in mapped["feature_extractor"]
    assert "/dev/shm/fast" not in mapped["guard"] + mapped["watchdog"]


@pytest.mark.parametrize("kind", ["velocity", "trajectory"])
def test_a_silent_sensor_stops_the_arm_and_it_starts_gently_when_that_is_back(lab, kind):
    arm, _ = moving_arm(lab, kind=kind)
    arm.camera.ball_speed = 0.01
    for sensor in ((arm.camera, "frames_on"), (arm, "joint_states_on")):
        time.sleep(1.5)
        wait_for_motion(arm)
        assert_stops_in_time(lab, arm, lambda sensor=sensor: setattr(*sensor, False))
        arm.camera.ball += 0.04
        setattr(*sensor, True)
        wait_for_motion(arm)
        resumed = time.monotonic()
        time.sleep(0.5)
        first = [each for t, each in arm.commands if resumed < t < resumed + 0.5]
        assert np.abs(first).max() < 0.5 * math.radians(50)
    assert not arm.faults


def test_a_trajectory_ends_when_a_held_joint_moves_or_nobody_is_left(lab):
    arm, run = moving_arm(lab, kind="trajectory")
    arm.jog = [0, 0, 0, 0.2]  # the wrist, by hand
    wait_until(lambda: "wrist moved" in run.output)
    arm.jog = None
    time.sleep(0.3)
    assert stays_still(arm, 0.3)
    assert lab.call("guard/enable").success
    wait_for_motion(arm)
    assert_stops_in_time(lab, arm, lambda: os.killpg(run.popen.pid, signal.SIGKILL))


def test_a_controller_that_missed_the_stop_gets_it_on_its_return(lab):
    arm, run = moving_arm(lab)
    arm.destroy_subscription(arm.cable)
    arm.command = np.array([0, 0, 0.01, 0])
    wait_until(lambda: "no controller" in run.output)
    arm.plug_in()
    wait_until(lambda: not arm.command.any())
    time.sleep(1)
    arm.command = np.array([0, 0, 0.01, 0])  # another program's
    assert lab.call("guard/stop").success
    wait_until(lambda: not arm.command.any())


@pytest.mark.parametrize("how", ["ctrl-c", "ctrl-c twice", "sigterm"])
def test_a_signal_ends_with_zero_and_a_saved_policy(lab, how):
    arm, run = moving_arm(lab, "--policy", "arm.npz")
    wait_until(lambda: int(lab.status("learner")["steps_learned"]) > 45)
    if how == "sigterm":
        run.popen.terminate()
    else:
        run.press_ctrl_c()
    if how == "ctrl-c twice":
        time.sleep(0.05)
        run.press_ctrl_c()
    assert run.wait() == 0, run.output
    assert not run.survivors()
    assert arm.stop_time(0) < math.inf
    assert "Saved the policy" in run.output
    assert rq_learning.load(lab.folder / "arm.npz").num_timesteps > 0
    assert "Traceback" not in run.output


HANGING_NODE = """
from rq_learning.nodes import feature_extractor as module
module.FeatureExtractor.destroy_node = lambda _: sum(iter(int, 1))  # holds Python's lock
module.main()
"""


def test_a_node_that_hangs_as_it_leaves_ends_by_itself(lab):
    node = lab.start(sys.executable, "-c", HANGING_NODE)
    wait_until(lambda: "Waiting for" in node.output)
    node.press_ctrl_c()
    assert node.wait() == -signal.SIGALRM


def test_nothing_moves_until_enabled_and_stop_latches(lab, tmp_path):
    arm = lab.arm()
    run = lab.track_real()
    wait_until(lambda: "Driving" in run.output)
    assert stays_still(arm, 2.0)
    assert arm.commands == []
    assert lab.call("guard/enable").success
    wait_for_motion(arm)
    time.sleep(1.0)
    first_second = [each for t, each in arm.commands if t < arm.moved_at + 1]
    assert np.abs(first_second).max() < 0.6 * math.radians(50)
    assert lab.call("guard/stop").success
    time.sleep(STOP_TIME)
    assert stays_still(arm)
    assert lab.status("guard")["state"] == "stopped"
    run.press_ctrl_c()
    assert run.wait() == 0
    kept = max((tmp_path / "ros_home" / "rq_learning").iterdir())  # though no file was named
    assert rq_learning.load(kept).num_timesteps > 0


def test_a_simulated_run_leaves_a_real_arm_alone(lab):
    arm = lab.arm()
    wired = f"command_topic: {lab.namespace}/velocity_controller/commands"
    (lab.folder / "real.yaml").write_text(f"guard:\n  ros__parameters:\n    {wired}\n")
    run = lab.track("--params", "real.yaml", "--steps", 20, "--enable")
    assert run.wait() == 0, run.output
    assert "ignores command_topic" in run.output
    assert arm.commands == []


def test_the_simulator_will_not_share_a_namespace_with_an_arm(lab):
    lab.arm()
    simulator = lab.node("simulator")
    assert simulator.wait() == 1
    assert "another arm or simulator" in simulator.output
