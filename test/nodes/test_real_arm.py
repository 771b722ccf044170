"""The graph against a mock driver and camera."""

import math
import time
from pathlib import Path

import mock_arm
import numpy as np
import pytest
from harness import Lab, stays_still, wait_for_motion, wait_until
from sensor_msgs.msg import Image
from visualization_msgs.msg import Marker, MarkerArray

import rq_learning

TOP_SPEED = math.radians(50)
MANUAL = (Path(__file__).parents[2] / "docs/connect-your-arm.md").read_text(encoding="utf-8")
MANUAL_EXAMPLE = MANUAL.partition("`my_arm.yaml`:\n\n```yaml\n")[2].partition("```")[0]


@pytest.mark.alone
def test_two_arms_learn_side_by_side_through_both_interfaces(lab):
    with Lab(lab.folder) as other:
        arms = [lab.arm(seed=1), other.arm(kind="trajectory", seed=2)]
        lab.parameter_file.write_text(MANUAL_EXAMPLE + "    use_sim_time: true\n")  # and no /clock
        lab.track("--no-sim", "--enable", "--seed", 1, "--params", lab.parameter_file)
        other.track_real("--enable", "--seed", 2, parameters="interface: Trajectory")
        for arm in arms:
            wait_for_motion(arm)
        time.sleep(20)
        assert float(lab.status("learner")["rate_hz"]) > 0
    for arm in arms:
        assert arm.camera.mean_error_mm(10, 20) < 20
        assert not arm.faults
        assert np.ptp(arm.poses, axis=0)[[0, 3]].max() < 1e-9  # the lift and the wrist held still
    assert np.abs([each for _, each in arms[0].commands]).max() <= TOP_SPEED


def test_no_command_goes_out_until_the_controller_has_named_its_joints(lab):
    arm = mock_arm.MockArm(lab.namespace)  # discoverable, but too busy to answer
    lab.track_real("--enable")
    time.sleep(5)
    wait_for_motion(lab.spin(arm))
    assert not arm.faults


def test_the_guard_brakes_before_the_urdf_limit_and_passes_no_bad_command(lab):
    arm = lab.arm()
    _, wanted = lab.guard_alone([0.0, 100.0], "max_acceleration:=4")
    wait_for_motion(arm)
    time.sleep(5)
    upper = mock_arm.LIMITS["elbow"][1]
    assert upper - 0.1 < np.max(arm.poses, axis=0)[mock_arm.ELBOW] < upper
    speeds = np.array([each[mock_arm.ELBOW] for _, each in arm.commands])
    assert speeds.max() == pytest.approx(TOP_SPEED)
    assert np.diff(speeds).max() <= 4 * 0.04 + 1e-9  # no tick counts for more than 0.04 s
    for bad in ([0.1, math.nan], [0.1, -math.inf], [-0.1], [0.1, -0.1, 0.1], []):
        wanted.velocity = [0.1, -0.1]
        wait_until(lambda: np.count_nonzero(arm.command) == 2)
        wanted.velocity = bad
        wait_until(lambda: not arm.command.any())
        assert stays_still(arm, 0.2)
    assert not arm.faults


def test_the_search_stays_near_and_gives_up(lab):
    arm = lab.arm()
    arm.camera.ball_visible, arm.camera.ball_speed, start = False, 0, arm.position
    lab.track_real("--enable", parameters="search_timeout: 3")
    wait_for_motion(arm)
    wait_until(lambda: lab.status("learner")["state"] == "target lost")
    time.sleep(0.3)
    assert not arm.command.any()
    assert 0.05 < np.abs(np.array(arm.poses) - start).max() < 0.45
    assert lab.status("learner")["steps_learned"] == "0"


def test_learning_is_frozen_resumed_saved_and_reset_by_service(lab):
    arm, path = lab.arm(), lab.folder / "arm.npz"
    lab.track_real("--enable", "--policy", path, parameters="save_period: 1")

    def steps():
        assert lab.call("learner/save").success
        return rq_learning.load(path).num_timesteps

    wait_until(lambda: path.exists() and rq_learning.load(path).num_timesteps > 30)  # unprompted
    assert lab.call("learner/freeze").success
    frozen = steps()
    wait_for_motion(arm)
    assert lab.status("learner")["state"] == "frozen"
    assert steps() == frozen
    assert lab.call("learner/resume").success
    wait_until(lambda: steps() > frozen)

    drawn = lab.listen(MarkerArray, "tracking/markers")
    panels = lab.listen(Image, "tracking/panel")
    markers = wait_until(lambda: panels and drawn)[-1].markers
    assert np.std(panels[0].data) > 10
    assert len({(each.ns, each.id) for each in markers}) == len(markers)
    shown = {each.ns: each for each in markers if each.action == Marker.ADD}
    assert {"state", "regions", "active", "actions"} <= set(shown)
    assert "learning" in shown["state"].text
    for each in shown.values():
        assert each.scale.x > 0
        assert len(each.points) % (3 if each.type == Marker.TRIANGLE_LIST else 2) == 0
        assert np.isfinite([(p.x, p.y, p.z) for p in each.points]).all()

    assert lab.call("guard/stop").success
    wait_until(lambda: lab.status("learner")["state"] == "holding")
    learned = steps()
    assert lab.call("learner/reset").success
    (backup,) = lab.folder.glob("arm-before-reset-*.npz")
    assert (steps(), rq_learning.load(backup).num_timesteps) == (0, learned)


def test_the_log_says_what_it_waits_for_and_what_it_sees(lab):
    arm = lab.arm()
    typo = "image_topic: camera/image\ncommand_topic: arm/commands"
    wrong_topics = lab.track_real("--enable", parameters=typo)
    wait_until(lambda: "image topics" in wrong_topics.output and "listen on" in wrong_topics.output)
    assert f"{lab.namespace}/camera/image_raw" in wrong_topics.output
    assert f"{lab.namespace}/velocity_controller/commands" in wrong_topics.output
    wrong_topics.close()
    wrong_joints = lab.node("feature_extractor")
    wait_until(lambda: "['joint1', 'joint2']" in wrong_joints.output)
    assert "'elbow', 'gripper'" in wrong_joints.output
    assert arm.commands == []


def test_a_controller_without_our_joints_gets_no_command(lab):
    arm = lab.arm()
    guard = lab.node("guard", "enable:=true")
    assert guard.wait() == 1
    assert "must hold each of joints ['joint1', 'joint2']" in guard.output
    assert arm.commands == arm.faults == []
