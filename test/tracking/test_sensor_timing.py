import math

import numpy as np
import pytest

from rq_learning.tracking.joint_history import JointHistory
from rq_learning.tracking.sensor_clock import SensorClock

TAKEN = np.arange(300) / 30


def times(stamps, arrivals):
    clock = SensorClock()
    return np.array([clock.time(*each) for each in zip(stamps, arrivals, strict=True)])


def test_true_stamps_undo_a_busy_machine_whatever_their_offset():
    arrivals = TAKEN + 0.06 + np.random.default_rng(0).exponential(0.005, 300)
    found = times(TAKEN - 1234.5, arrivals)
    assert np.abs(found - TAKEN - 0.06)[30:].max() < 0.001


@pytest.mark.parametrize(
    "stamps",
    [0 * TAKEN, -TAKEN, TAKEN + np.random.default_rng(0).uniform(-0.05, 0.05, 300), TAKEN // 1],
    ids=["constant", "backward", "noisy", "whole seconds"],
)
def test_bad_stamps_are_not_used(stamps):
    arrivals = TAKEN + np.random.default_rng(1).uniform(0, 0.001, 300)
    assert times(stamps, arrivals)[10:] == pytest.approx(arrivals[10:], abs=0.001)


def test_a_jump_of_the_sensors_clock_changes_nothing():
    arrivals = TAKEN + np.random.default_rng(0).uniform(0, 0.004, 300)
    found = times(TAKEN + 0.9 * (TAKEN > 3) - 5 * (TAKEN > 6), arrivals)
    assert np.abs(found - TAKEN).max() < 0.004


@pytest.mark.parametrize("rate", [10, 30, 500])
def test_joints_are_placed_at_the_frames_time_across_a_wrap(rate):
    history = JointHistory()
    for time in np.arange(rate + 1) / rate:
        history.add("wrist", math.remainder(math.pi - 0.49 + 0.5 * time, math.tau), 0.0, time)
    for time in (0.9, 0.985, 1.0, 1.02):
        (found,) = history.positions(["wrist"], time)
        assert math.remainder(found - math.pi + 0.49 - 0.5 * time, math.tau) == pytest.approx(0)


@pytest.mark.parametrize("published", [20, 100], ids=["as read", "with repeats"])
def test_a_slow_encoder_is_interpolated_not_guessed(published):
    history, found = JointHistory(), []
    for tick in range(900):  # of 300 a second
        if tick % (300 // published) == 0:
            history.add("pan", math.sin(6 * (tick // 15) / 20), tick / 300, tick / 300)
        if tick % 10 == 1:
            found.append(history.positions(["pan"], tick / 300)[0])
    # The last reading alone would be off by up to 0.3.
    assert found[30:] == pytest.approx(np.sin(6 * (TAKEN[30:90] + 1 / 300 - 0.04)), abs=0.02)
