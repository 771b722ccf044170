import math
from collections import deque

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rq_learning import InputError
from rq_learning.scara.description import JointLimit, joint_limits
from rq_learning.scara.limits import Governor, LimitSettings, within_speed
from rq_learning.scara.search import REAL_EXTENT, Search
from rq_learning.scara.trajectory import HORIZON, PointStream

TICK = 0.02
LIMITS = LimitSettings(lower_limits=[-1, -1], upper_limits=[1, 1]).limits([None, None])
pairs = st.tuples(*[st.floats(-1e6, 1e6)] * 2).map(np.array)


@settings(max_examples=40)
@given(
    wishes=st.lists(st.tuples(pairs, st.integers(1, 200)), min_size=1, max_size=6),
    delay=st.integers(0, 7),
    acceleration=st.floats(2.5, 50),
    gains=st.tuples(*[st.sampled_from([1.0, -1.0, 0.5, 1.3])] * 2),
)
def test_no_commands_take_a_late_weak_or_reversed_arm_past_a_limit(
    wishes, delay, acceleration, gains
):
    governor, late = Governor(LIMITS), deque([np.zeros(2)] * delay)
    position, velocity, previous = np.zeros(2), np.zeros(2), np.zeros(2)
    for wanted, ticks in wishes:
        for _ in range(ticks):
            command = governor.step(wanted, position, TICK)
            assert (np.abs(command) <= math.radians(50)).all()
            assert (np.abs(command - previous) <= 10 * TICK + 1e-12).all()
            late.append(previous := command)
            most = acceleration * TICK
            velocity = velocity + np.clip(late.popleft() * gains - velocity, -most, most)
            position = position + TICK * velocity
            assert (np.abs(position) < 1).all()


@given(pairs)
def test_slowing_keeps_the_direction(command):
    slowed = within_speed(command, np.array([0.5, 2.0]))
    assert (np.abs(slowed) <= [0.5, 2.0]).all()
    assert slowed[0] * command[1] == pytest.approx(slowed[1] * command[0])


def test_a_joint_beyond_its_limit_may_only_come_back():
    outside, forward = np.array([1.2, -1.2]), np.ones(2)
    assert LIMITS.allowed(np.array([0.5, -0.5]), outside, forward).tolist() == [0, 0]
    assert LIMITS.allowed(np.array([-0.5, 0.5]), outside, forward).tolist() == [-0.5, 0.5]


def test_limits_come_from_the_urdf_then_parameters_then_the_scara():
    described = [JointLimit(-2, 0.5, 0.4), None]
    alone = LimitSettings().limits(described)
    assert alone.lower == pytest.approx([-2, math.radians(-30)])
    assert alone.velocity == pytest.approx([0.4, math.radians(50)])
    both = LimitSettings(lower_limits=[-1, -3], upper_limits=[1, 3]).limits(described)
    assert (both.lower.tolist(), both.upper.tolist()) == ([-1, -3], [0.5, 3])
    with pytest.raises(InputError, match="no room"):
        LimitSettings(lower_limits=[1, 1], upper_limits=[0, 2])


def test_a_urdf_gives_limits_of_its_moving_joints_only():
    urdf = """<robot><joint name="a" type="continuous"/><joint name="b" type="fixed"/>
        <joint name="c" type="revolute"><limit lower="-1" upper="2" velocity="0"/></joint>
        <ros2_control><joint name="c"/></ros2_control></robot>"""
    assert joint_limits(urdf) == {"a": (-math.inf, math.inf, math.inf), "c": (-1, 2, math.inf)}
    with pytest.raises(InputError, match="not a valid URDF"):
        joint_limits("<robot>")


@pytest.mark.parametrize("heading", [None, np.array([0.01, -0.02])])
@pytest.mark.parametrize("gains", [np.ones(2), np.array([-1.0, 1.0])])
def test_the_search_goes_all_round_but_stays_near(gains, heading):
    search, path = Search(np.zeros(2), *REAL_EXTENT, heading), [np.zeros(2)]
    while not search.given_up:
        path.append(path[-1] + 0.1 * gains * search.command(path[-1], 0.1, LIMITS, gains))
    assert np.linalg.norm(path, axis=1).max() <= REAL_EXTENT[0]
    assert (np.max(path, axis=0) > 0.2).all()
    assert (np.min(path, axis=0) < -0.2).all()
    assert not search.command(path[-1], 0.1, LIMITS, gains).any()


def test_a_search_that_strays_gives_up():
    search, position, forward = Search(np.zeros(2), *REAL_EXTENT), np.zeros(2), np.ones(2)
    while not search.given_up:
        position = position - 0.1 * search.command(position, 0.1, LIMITS, forward)
    assert np.abs(position).max() < REAL_EXTENT[0] + 0.2


def test_trajectory_points_never_run_away_from_a_blocked_arm():
    stream, stuck = PointStream(np.zeros(2)), np.zeros(2)
    points = [stream.point(np.array([0.5, 0.0]), TICK, stuck, LIMITS) for _ in range(500)]
    assert points[0] == pytest.approx([0.5 * HORIZON, 0])
    assert np.abs(points).max() == pytest.approx(math.radians(50) * HORIZON)


def test_trajectory_points_follow_an_arm_that_was_moved_by_hand():
    point = PointStream(np.zeros(2)).point(np.zeros(2), TICK, np.array([0.9, 0.0]), LIMITS)
    assert point == pytest.approx([0.9 - math.radians(50) * HORIZON, 0])
