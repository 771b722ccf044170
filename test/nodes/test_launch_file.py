"""The real `ros2 launch`, where there is one and a colcon build is sourced."""

import os
import shutil

import pytest
from harness import wait_for_motion, wait_until
from mock_arm import PARAMETERS
from sensor_msgs.msg import JointState

import rq_learning

pytest.importorskip("launch_ros", reason="launch_ros comes only with a full ROS 2 install")
if not (shutil.which("ros2") and "rq_learning" in os.environ.get("AMENT_PREFIX_PATH", "")):
    pytest.skip("no colcon build of rq_learning is sourced", allow_module_level=True)


def launch(lab, *arguments):
    command = ["ros2", "launch", "rq_learning", "tracking.launch.py", "rviz:=false"]
    return lab.start(*command, f"namespace:={lab.namespace}", *arguments)


def test_the_simulated_arm_learns_and_ctrl_c_saves(lab):
    commands = lab.listen(JointState, "sim/tracking/joint_velocities")
    run = launch(lab, "policy:=arm.npz", "seed:=1")
    wait_until(lambda: len(commands) > 50)
    wait_until(lambda: "Error in the image" in run.output)
    run.press_ctrl_c()
    assert run.wait() == 0
    assert "has died" not in run.output
    assert rq_learning.load(lab.folder / "arm.npz").num_timesteps > 30


def test_a_real_arm_waits_to_be_enabled_and_ends_with_zero(lab):
    arm = lab.arm()
    lab.parameter_file.write_text(PARAMETERS)
    run = launch(lab, "sim:=false", f"params:={lab.parameter_file}", "algorithm:=cq")
    wait_until(lambda: "Driving" in run.output)
    assert arm.moved_at is None
    assert lab.call("guard/enable").success
    wait_for_motion(arm)
    run.press_ctrl_c()
    assert run.wait() == 0
    assert not arm.command.any()


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("param:=arm.yaml", "did you mean 'params'"),
        ("max_velocity:=0.1", "not a launch argument"),
        ("algorithm:=magic", "algorithm must be one of"),
        ("params:=arm.yaml", "aruco_dictionary"),
    ],
)
def test_a_mistake_fails_the_launch_whoever_finds_it(lab, argument, cause):
    (lab.folder / "arm.yaml").write_text("target: aruco\naruco_dictionary: none\n")
    run = launch(lab, "sim:=false", argument)
    assert run.wait() != 0
    assert cause in run.output
    assert "Traceback" not in run.output
