import math
from collections import deque

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rq_learning.robot.axis import Axis
from rq_learning.safety.drive_model import DriveModel
from rq_learning.safety.governor import Governor
from rq_learning.safety.limits import Limits, LimitSettings, within_speed
from rq_learning.safety.trajectory import HORIZON, SetpointStream
from rq_learning.safety.unwrapper import Unwrapper
from rq_learning.tracking.search import REAL_EXTENT, Search

TICK = 0.02
TOP_SPEED = math.radians(50)
pairs = st.tuples(*[st.floats(-1e6, 1e6)] * 2).map(np.array)


def limits_of(units=("rad", "rad"), lower=-1.0, upper=1.0):
    """Return default limits for joints of those units; a sliding joint's range is a tenth."""
    axes = [Axis(f"j{number}", unit) for number, unit in enumerate(units)]
    described = {a.name: a._replace(lower=lower * a.scale, upper=upper * a.scale) for a in axes}
    return LimitSettings().limits(list(described), described)


LIMITS = limits_of()


@settings(max_examples=40)
@given(
    data=st.data(),
    units=st.lists(st.sampled_from(["rad", "m"]), min_size=1, max_size=8),
    delay=st.integers(0, 7),
    acceleration=st.floats(2.5, 50),
)
def test_no_commands_take_a_late_weak_or_reversed_arm_past_a_limit(
    data, units, delay, acceleration
):
    def each_joint(values):
        return st.tuples(*[values] * len(units)).map(np.array)

    limits = limits_of(units)
    gains = data.draw(each_joint(st.sampled_from([1.0, -1.0, 0.5, 1.3])))
    position = limits.scale * data.draw(each_joint(st.floats(-0.95, 0.95)))
    wishes = st.tuples(each_joint(st.floats(-9, 9)), st.integers(1, 150))
    velocity = previous = np.zeros(len(units))
    governor, late = Governor(limits), deque([velocity] * delay)
    for wanted, ticks in data.draw(st.lists(wishes, min_size=1, max_size=4)):
        for _ in range(ticks):
            command = governor.step(wanted, position, TICK, TICK)
            assert governor.fault is None
            assert (np.abs(command) <= limits.velocity).all()
            assert (np.abs(command - previous) <= limits.acceleration * TICK + 1e-12).all()
            late.append(previous := command)
            most = acceleration * TICK * limits.scale
            velocity = velocity + np.clip(late.popleft() * gains - velocity, -most, most)
            position = position + TICK * velocity
            assert (np.abs(position) < limits.upper).all()


@pytest.mark.parametrize("speed", [0.03, 0.2, 9.0])
@pytest.mark.parametrize("frozen_at", [0.0, 0.6])
def test_a_frozen_reading_takes_no_joint_past_its_limit(speed, frozen_at):
    governor, position = Governor(LIMITS), np.array([-0.2, 0.0])
    for _ in range(3000):
        reading = np.minimum(position, frozen_at)
        position = position + TICK * governor.step(np.array([speed, 0]), reading, TICK, TICK)
    assert frozen_at < position[0] < min(1, frozen_at + 0.6)


def test_a_jog_that_opposed_the_commands_does_not_reverse_the_limits():
    governor, position = Governor(LIMITS), np.zeros(2)
    for tick in range(500):
        command = governor.step(np.array([0.8, 0]), position, TICK, TICK)
        position = position + TICK * (np.array([-0.5, 0]) if tick < 50 else command)
        assert position[0] < 1
    assert "j0 moved against" in governor.fault.reason


@given(pairs)
def test_slowing_keeps_the_direction(command):
    slowed = within_speed(command, np.array([0.5, 2.0]))
    assert (np.abs(slowed) <= [0.5, 2.0]).all()
    assert slowed[0] * command[1] == pytest.approx(slowed[1] * command[0])


def test_a_joint_beyond_its_limit_may_only_come_back_and_one_far_beyond_stays():
    outside, drive = np.array([1.2, -1.2]), DriveModel(LIMITS)
    assert drive.allowed(np.array([0.5, -0.5]), outside).tolist() == [0, 0]
    assert np.sign(drive.allowed(np.array([-0.5, 0.5]), outside)).tolist() == [-1, 1]
    governor = Governor(LIMITS)
    assert not governor.step(np.array([-0.5, 0.5]), np.array([90.0, 0]), TICK, TICK).any()
    assert "j0 reads 90 rad, far outside" in governor.fault.reason


@given(
    lower=st.floats(-6, 6),
    span=st.floats(0.2, 5),
    shares=st.lists(st.floats(0, 1), min_size=1),
    low=st.sampled_from([-math.pi, 0]),
)
def test_angles_reported_within_one_turn_are_put_back_within_the_limits(lower, span, shares, low):
    limits, unwrapper = limits_of(["rad"], lower, lower + span), Unwrapper()
    for angle in lower + span * np.array(shares)[:, None]:
        reported = (angle - low) % math.tau + low
        assert unwrapper.positions(reported, limits) == pytest.approx(angle)


def test_an_endless_joint_counts_its_turns():
    limits, unwrapper = limits_of(["rad"], -math.inf, math.inf), Unwrapper()
    for angle in np.arange(0, 30, 0.5):
        reported = np.array([math.remainder(angle, math.tau)])
        assert unwrapper.positions(reported, limits) == pytest.approx(angle)


@pytest.mark.parametrize("units", [["rad"], ["rad", "rad"], ["m", "rad"], ["rad"] * 5])
@pytest.mark.parametrize("pursuing", [False, True])
@pytest.mark.parametrize("first_gain", [1, -1])
def test_the_search_goes_all_round_but_stays_near(units, pursuing, first_gain):
    drive, gains = DriveModel(limits_of(units)), np.r_[first_gain, np.ones(len(units) - 1)]
    path, command = [np.zeros(len(units))], np.zeros(len(units))
    search = Search(path[0], *REAL_EXTENT, 0.01 * drive.limits.scale if pursuing else None)
    while not search.given_up:
        drive.add(command, 0.1, path[-1])
        command = search.command(path[-1], 0.1, drive)
        path.append(path[-1] + 0.1 * gains * command)
    radians = np.array(path) / drive.limits.scale
    assert np.abs(radians).max() <= REAL_EXTENT[0]
    assert (radians.max(axis=0) > 0.2 / len(units)).all()
    assert (radians.min(axis=0) < -0.2 / len(units)).all()
    assert not search.command(path[-1], 0.1, drive).any()


def test_a_search_that_strays_gives_up():
    search, position, drive = Search(np.zeros(2), *REAL_EXTENT), np.zeros(2), DriveModel(LIMITS)
    while not search.given_up:
        position = position - 0.1 * search.command(position, 0.1, drive)
    assert np.abs(position).max() < REAL_EXTENT[0] + 0.2


@given(st.lists(st.tuples(pairs, pairs, st.floats(0, 0.3)), max_size=30))
def test_no_reading_makes_a_setpoint_break_a_limit(ticks):
    stream, drive = SetpointStream(np.array([0.9, 0.0])), DriveModel(LIMITS)
    for wanted, reading, elapsed in ticks:
        velocity = within_speed(wanted, LIMITS.velocity)
        start, end, duration = stream.advance(velocity, elapsed, reading, drive)
        assert np.abs(end).max() < 1
        assert (np.abs(end - start) <= np.abs(velocity) * duration + 1e-12).all()


def test_setpoints_stay_near_a_blocked_arm_and_go_back_to_it_slowly():
    stream, stuck, drive = SetpointStream(np.zeros(2)), np.zeros(2), DriveModel(LIMITS)
    ends = [stream.advance(np.array([0.5, 0.0]), TICK, stuck, drive).end for _ in range(500)]
    assert ends[0] == pytest.approx([0.5 * HORIZON, 0])
    assert np.abs(ends).max() < 0.25
    start, end, duration = stream.retreat(TICK, stuck, drive)
    assert not end.any()
    assert start[0] / duration < TOP_SPEED / 3


def test_limits_survive_their_message():
    limits = limits_of(["m", "rad", "rad"])
    assert Limits.from_table(limits.table.ravel(), ["", limits.column_label]).axes == limits.axes
