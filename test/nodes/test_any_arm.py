"""More joints, a taught goal, a position controller and a fixed camera, over DDS."""

import time

import mock_arm
import numpy as np
import pytest
from harness import read_log, stays_still, wait_for_motion, wait_until
from stalls import STOP_TIME
from std_msgs.msg import Bool


def test_seven_joints_hold_a_marker_and_a_seed_repeats_the_run(lab):
    options = ("--fast", "--robot", "panda", "--seed", 1, "--steps")
    first = lab.track(*options, 240, "--log", "a.csv", "--picture", "a.png")
    second = lab.track(*options, 40, "--log", "b.csv", "--record", "bag")
    assert (first.wait(), second.wait()) == (0, 0), first.output + second.output
    assert (lab.folder / "a.csv").read_text().startswith((lab.folder / "b.csv").read_text())
    log = read_log(lab.folder / "a.csv")
    assert log["seen"].all()
    assert log["error_px"][200:].mean() < 8
    assert f"({log['error_px'][120:].mean():.1f} px)" in first.output
    train = lab.start(*lab.command, "train", "--bag", "bag", "--policy", "a.npz")
    assert train.wait() == 0, train.output
    scored = lab.start(*lab.command, "evaluate", "a.npz")
    assert scored.wait() != 0
    assert len(scored.output.splitlines()) == 1


@pytest.mark.parametrize(
    ("parameters", "most_mm"),
    [
        ("fixed_camera: true", 8),
        ("{robot: pan-tilt, interface: position, servo_step: 0.005, backlash: 0.009}", 5),
    ],
)
def test_other_rigs_track(lab, parameters, most_mm):
    (lab.folder / "rig.yaml").write_text(parameters)
    run = lab.track("--fast", "--seed", 1, "--steps", 200, "--params", "rig.yaml", "--log", "a.csv")
    assert run.wait() == 0, run.output
    assert read_log(lab.folder / "a.csv")["error_mm"][120:].mean() < most_mm


def test_a_position_controller_holds_the_view_that_was_taught(lab):
    arm = lab.arm(kind="position", ball_speed=0)
    said = lab.listen(Bool, "tracking/on_target")
    parameters = "interface: position\ncommand_topic: velocity_controller/commands"
    run = lab.track_real("--log", "a.csv", "--policy", "a.npz", parameters=parameters)
    wait_until(lambda: len(said) > 15)
    assert "Saved to" in lab.call("learner/teach").message
    assert not arm.points
    arm.camera.ball = arm.camera.ball + np.array([0.0, 0.03])
    assert lab.call("guard/enable").success
    wait_for_motion(arm)
    wait_until(lambda: said[-1].data)
    assert arm.camera.errors[-1][1] == pytest.approx(np.hypot(0.02, 0.02), abs=0.004)
    assert lab.call("guard/stop").success
    time.sleep(STOP_TIME)
    assert stays_still(arm, 0.3)
    held = [mock_arm.JOINTS.index(name) for name in ("lift", "wrist")]
    assert np.ptp(np.array(arm.points)[:, held], axis=0).max() == 0
    arm.camera.ball_visible = False
    time.sleep(0.7)
    assert "not in view" in lab.call("learner/teach").message
    run.press_ctrl_c()
    assert run.wait() == 0, run.output
    log = read_log(lab.folder / "a.csv")
    errors = log["error_mm"][log["seen"] == 1]  # the first frames only confirm the target
    assert errors[0] == pytest.approx(28, abs=3)
    assert errors[-5:].mean() < 4


def test_three_joints_do_not_move_without_their_chain(lab):
    arm = lab.arm(description=None)
    limits = ("lower_limits:=[-0.5, 0.2, -1.0]", "upper_limits:=[2.8, 2.7, 1.0]")
    guard, _ = lab.guard_alone([0.2, 0.2], "joints:=[shoulder, elbow, wrist]", *limits)
    wait_until(lambda: "limit_tool: false" in guard.output)
    assert not arm.commands
