"""The whole graph with the simulator, over DDS."""

import time

import numpy as np
import pytest
from harness import read_log, wait_until
from PIL import Image
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rosbags.highlevel import AnyReader
from std_msgs.msg import Bool
from visualization_msgs.msg import MarkerArray

import rq_learning
from rq_learning.learners.spaces import Spaces
from rq_learning.robot.scara import scara_axes
from rq_learning.sim.rig import BALL_RADIUS


def test_the_arm_learns_in_lock_step_and_a_seed_repeats_the_run(lab):
    options = ("--fast", "--seed", 3, "--steps", 300)
    first = lab.track(*options, "--log", "a.csv", "--policy", "a.npz", "--picture", "a.png")
    second = lab.track(*options, "--log", "b.csv", "--record", "bag")
    assert (first.wait(), second.wait()) == (0, 0), first.output + second.output
    assert (lab.folder / "a.csv").read_text() == (lab.folder / "b.csv").read_text()
    log = read_log(lab.folder / "a.csv")
    assert len(log) == 300
    assert log["error_mm"][150:].mean() < 7  # this ball outruns the joints twice
    assert np.median(log["error_mm"][150:]) < 2
    assert f"{log['error_mm'][150:].mean():.1f} mm" in first.output
    assert Image.open(lab.folder / "a.png").width > 400

    learned = rq_learning.load(lab.folder / "a.npz").num_timesteps
    resumed = ("--fast", "--seed", 0, "--steps", 20, "--policy", "a.npz", "--video", "a.gif")
    third = lab.track(*resumed)
    assert third.wait() == 0
    assert "new policy in a.npz" in first.output
    assert f"Resuming a.npz after {learned} steps" in third.output
    assert "as it was is in a-before-run-" in third.output
    assert rq_learning.load(lab.folder / "a.npz").num_timesteps == learned + 19
    assert Image.open(lab.folder / "a.gif").n_frames == 20

    with AnyReader([lab.folder / "bag"]) as bag:
        counts = {each.topic.rpartition("/")[2]: each.msgcount for each in bag.connections}
    assert counts["features"] == 300
    assert list((lab.folder / "bag").glob("*.mcap"))
    train = lab.start(*lab.command, "train", "--bag", "bag", "--policy", "c.npz")
    assert train.wait() == 0, train.output
    scored = lab.start(*lab.command, "evaluate", "c.npz", "--episodes", 3)
    assert scored.wait() == 0
    assert float(scored.output.split()[2]) < 7


def test_a_strange_rig_with_a_faulty_camera_is_learned_within_the_limits(lab):
    (lab.folder / "rig.yaml").write_bytes(
        b"\xef\xbb\xbfsimulator:\r\n  ros__parameters:\r\n    camera_yaw: 2\r\n"
        b"    mirrored: True\r\n"
        b"    motor_gains: [-1, 1.0]\r\n    dropped_frames: 0.05\r\n    occlusions: 0.05\r\n"
    )
    run = lab.track("--fast", "--seed", 2, "--steps", 800, "--params", "rig.yaml", "--log", "a.csv")
    assert run.wait() == 0, run.output
    log = read_log(lab.folder / "a.csv")
    assert np.diff(log["seen"]).max() == 1  # lost, and found again
    assert np.median(log["error_mm"][log["seen"] == 1]) < 7
    for joint, limit in zip(("theta1", "theta2"), scara_axes().values(), strict=True):
        assert limit.lower < log[joint].min() < log[joint].max() < limit.upper


@pytest.mark.parametrize("algorithm", ["servo-kalman", "servo-rls"])
def test_a_servo_tracks_in_the_learner_node(lab, algorithm):
    run = lab.track(
        "--fast", "--steps", 150, "--seed", 0, "--algorithm", algorithm, "--log", "a.csv"
    )
    assert run.wait() == 0, run.output
    assert read_log(lab.folder / "a.csv")["error_mm"][100:].mean() < 20


@pytest.mark.parametrize("algorithm", ["cq", "vqe"])
def test_a_learner_learns_in_the_node_what_its_steps_teach(lab, algorithm):
    options = ("--algorithm", algorithm, "--log", "a.csv", "--policy", "a.npz")
    run = lab.track("--fast", "--steps", 150, "--seed", 0, *options)
    assert run.wait() == 0, run.output
    model, log = rq_learning.load(lab.folder / "a.npz"), read_log(lab.folder / "a.csv")
    features = np.c_[log["dpx"], log["dpy"], log["theta1"], log["theta2"]]
    approach = -np.diff(np.hypot(log["dpx"], log["dpy"]))
    pairs = np.isfinite(approach)
    assert model.algorithm == algorithm
    # A step that lets the target out by the image's edge is a lesson too.
    exits = (np.hypot(log["dpx"], log["dpy"])[:-1] >= 0.05) & ~pairs
    assert 0.7 * pairs.sum() <= model.num_timesteps <= pairs.sum() + exits.sum()
    # Where a move brought the target nearer, the best action is now worth more than at first.
    blank = type(model)(Spaces(model.observation_space, model.action_space))
    gains = [model.value(each) - blank.value(each) for each in features[:-1][approach > 0.005]]
    assert np.median(gains) > 0


def test_on_target_is_published_once_the_arm_rests(lab):
    (lab.folder / "still.yaml").write_text("motion: still\nrest_time: 1000\n")
    lab.real_time, said = True, lab.listen(Bool, "sim/tracking/on_target")
    lab.track("--params", "still.yaml", "--seed", 1)
    wait_until(lambda: said and said[-1].data)
    assert not said[0].data
    assert lab.call("sim/guard/stop").success
    wait_until(lambda: not said[-1].data)


def test_lock_step_keeps_its_clock_to_itself(lab):
    run = lab.track("--fast", "--steps", 100_000)
    clocks = wait_until(
        lambda: [name for name, _ in lab.probe.get_topic_names_and_types() if "clock" in name]
    )
    assert clocks == [f"{lab.namespace}/sim_{run.popen.pid}/clock"]


def test_a_real_time_run_draws_itself_and_ends_cleanly_on_ctrl_c(lab):
    run = lab.track()
    drawn = lab.listen(MarkerArray, "sim/simulator/markers")
    wait_until(lambda: len(drawn) > 10)
    assert [each.ns for each in drawn[-1].markers] == ["ball", "ball trail", "tip trail"]
    assert len(drawn[-1].markers[1].points) > 10
    names = ["max_velocity"]
    (described,) = lab.call(
        "sim/guard/describe_parameters", DescribeParameters, names=names
    ).descriptors
    assert "rad/s" in described.description
    assert described.floating_point_range[0].to_value == 6
    (value,) = lab.call("sim/guard/get_parameters", GetParameters, names=names).values
    assert value.double_value == pytest.approx(np.radians(50))
    assert len(run.family()) == 5
    learned = lab.listen(MarkerArray, "sim/tracking/markers")
    shapes = {each.ns: each for each in wait_until(lambda: learned)[0].markers}
    assert shapes["goal"].header.frame_id == "base_link"
    assert {point.z for point in shapes["goal"].points} == {BALL_RADIUS}
    assert "painter" in run.family()
    run.press_ctrl_c()
    assert run.wait() == 0, run.output
    assert not run.survivors()


def test_ctrl_c_while_the_nodes_start_is_clean_too(lab):
    run = lab.track()
    wait_until(lambda: len(run.family()) > 1)
    time.sleep(0.05)
    run.press_ctrl_c()
    assert run.wait() == 0, run.output
    assert "Traceback" not in run.output


@pytest.mark.parametrize(
    ("node", "parameter", "cause"),
    [
        ("guard", "max_velocity:=99", "max_velocity must be between"),
        ("guard", "max_velocty:=1", "did you mean 'max_velocity'"),
        ("learner", "policy:=nowhere/arm.npz", "nowhere/arm.npz"),
        ("feature_extractor", "hue:=red", "hue must be a number"),
    ],
)
def test_a_node_refuses_a_bad_parameter_in_one_line(lab, node, parameter, cause):
    process = lab.node(node, parameter)
    assert process.wait() == 1
    (line,) = process.output.splitlines()
    assert cause in line
