"""The checks on arms in space: each joint is watched, and a sound arm is not stopped."""

import math

import numpy as np
import pytest
from offline_bench import SpatialBench, sound_bench

from rq_learning.sim.spatial.poses import pose, relative

ON_GOAL = {"motion": "still", "displacement": [0, 0, 0]}


def travel(bench, first=0):
    poses = np.array(bench.poses[first:])
    return np.abs(poses - poses[0]).max()


@pytest.mark.parametrize("seed", range(3))
def test_a_sound_arm_with_flaws_is_not_stopped(seed):
    bench = sound_bench(seed, in_space=True)
    assert bench.run(6) is None
    assert travel(bench) > 0.01


@pytest.mark.parametrize("robot", ["xarm6", "panda"])
def test_the_first_probes_move_no_joint_by_three_degrees(robot):
    bench = SpatialBench(0, robot, **ON_GOAL)
    assert bench.run(3.5) is None
    assert 1 < math.degrees(travel(bench)) < 3


def test_the_tether_lets_a_wrist_turn_by_a_right_angle():
    bench = SpatialBench(1, "panda", **ON_GOAL)
    bench.target.pose = bench.target.pose @ pose(turn=(0, 0, -math.pi / 2))
    bench.late_views.clear()
    assert bench.run(5) is None
    assert bench.errors[0] > 140
    assert bench.errors[-1] < 4


def test_a_camera_that_is_not_on_the_arm_stops_it_within_three_degrees():
    bench = SpatialBench(0)
    tripod = bench.robot.chain.pose(bench.joints) @ bench.mount
    bench.marker = lambda: relative(bench.target.pose, tripod)
    assert "no effect on the target" in bench.run(10).reason
    assert math.degrees(travel(bench)) < 3


def test_a_picture_that_freezes_stops_the_arm():
    bench = SpatialBench(2)
    assert bench.run(4) is None
    first, bench.see = len(bench.poses), lambda picture=bench.see(): picture  # noqa: B008
    assert "repeats one picture" in bench.run(10).reason
    bench.coast()
    assert travel(bench, first) < 0.4


@pytest.mark.parametrize("joint", range(7))
def test_a_push_on_any_joint_is_named(joint):
    bench = SpatialBench(0, "panda", **ON_GOAL)
    bench.drive = lambda command: np.where(np.arange(7) == joint, 0.3, command)
    assert bench.run(4).reason.startswith(f"panda_joint{joint + 1} moved against")


def test_a_stalled_joint_is_named():
    bench = SpatialBench(0)
    assert bench.run(4) is None
    bench.drive = lambda command, drive=bench.drive: drive(command) * (np.arange(6) != 4)
    assert bench.run(10).reason.startswith("joint5 did not move")
