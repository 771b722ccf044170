"""The target's motions, and the servo that predicts them."""

from dataclasses import replace

import numpy as np
import pytest
from tasks import TASK

from rq_learning import InputError
from rq_learning.servos.predicting import PredictingServo
from rq_learning.sim import kinematics
from rq_learning.sim.motions import make_motion
from rq_learning.sim.rig import MOTIONS, Rig
from rq_learning.sim.target import Target


def new(motion, **sizes):
    return make_motion(Rig(motion=motion, **sizes), np.random.default_rng(0))


def path(target, seconds, step=0.05):
    points = [target.position]
    for _ in range(round(seconds / step)):
        target.advance(step)
        points.append(target.position)
    return np.array(points)


@pytest.mark.parametrize("motion", MOTIONS)
def test_starts_in_view_and_stays_within_reach(motion):
    target = new(motion)
    assert np.abs(kinematics.target_offset(Rig(), target.start_joints, target.position)).max() < 0.1
    assert all(kinematics.joints_reaching(Rig(), each) is not None for each in path(target, 30))


def test_wander_is_the_envs_target():
    assert np.array_equal(path(new("wander"), 5), path(Target(Rig(), np.random.default_rng(0)), 5))


def test_still_rests_and_is_carried():
    points = path(new("still", rest_time=1, carry_time=0.5, carry_distance=0.05), 2.5)
    assert np.ptp(points[:20], axis=0).max() == np.ptp(points[31:50], axis=0).max() == 0
    assert np.linalg.norm(points[40] - points[0]) == pytest.approx(0.05)


def test_a_new_part_enters_as_the_last_one_leaves_the_conveyor():
    moves = np.diff(path(new("conveyor", belt_length=0.21), 4)[:, 0])
    assert sorted(moves) == pytest.approx([-0.004] * 79 + [0.206])


def test_the_turntable_and_the_swing_have_their_sizes():
    speeds = np.linalg.norm(np.diff(path(new("turntable"), 3), axis=0), axis=1) / 0.05
    assert speeds == pytest.approx(0.08 * 0.8, rel=1e-3)
    points = path(new("swing", swing_periods=(1.5, 1.5)), 1.5)
    assert points[-1] == pytest.approx(points[0])
    assert np.linalg.norm(points[15] - points[0]) == pytest.approx(0.08)


def test_a_recorded_path_is_scaled_and_played_there_and_back(tmp_path):
    (tmp_path / "path.txt").write_text("# a comment\n7 1 2 0 0 0 0 1\n8 1.3 2.4 5 0 0 0 1\n")
    points = path(new(str(tmp_path / "path.txt"), path_scale=0.2), 2, step=0.5)
    assert np.linalg.norm(points - points[0], axis=1) == pytest.approx([0, 0.05, 0.1, 0.05, 0])


@pytest.mark.parametrize("text", ["", "words", "0 1 2\n1 2 3", "1 0 0 0 0 0 0 1\n" * 2, None])
def test_a_bad_or_missing_file_is_named(tmp_path, text):
    if text is not None:
        (tmp_path / "path.txt").write_text(text)
    with pytest.raises(InputError, match=r"path\.txt"):
        new(str(tmp_path / "path.txt"))


def servo_error_mm(told_latency, hidden=()):
    """Follow the turntable with a camera three frames late; `predict` must agree with `act`."""
    target, rig = new("turntable"), Rig(camera_yaw=2.0, mirrored=True, motor_gains=(-1.0, 1.0))
    servo, joints = (
        PredictingServo(replace(TASK, period=0.03), rig, latency=told_latency),
        target.start_joints,
    )
    offsets, state, seen, command = [], None, None, None
    for step in range(150):
        offsets.append(kinematics.target_offset(rig, joints, target.position))
        late = offsets[max(step - 3, 0)] * (np.nan if step in hidden else 1)
        before, seen = seen, np.append(late, joints)
        if before is not None:
            servo.observe(before, command, 0.0, seen, duration=0.04)
        command, state = servo.predict(seen, state, duration=0.04)
        assert np.array_equal(command, servo.act(seen))
        joints = joints + 0.04 * command * rig.motor_gains
        target.advance(0.04)
    return 1000 * np.linalg.norm(offsets[75:], axis=1).mean()


def test_the_predicting_servo_gains_from_knowing_the_latency():
    assert servo_error_mm(0.12) < 1 < 5 < servo_error_mm(0.0)
    assert servo_error_mm(0.12, hidden=range(100, 106)) < 1.5
