import math

import numpy as np
import pytest

from rq_learning.nodes.parameters import GuardSettings
from rq_learning.scara.cadence import Cadence
from rq_learning.scara.tracker import Tracker, TrackerSettings


class Eager:
    """Always asks for far too much, and notes what it is taught."""

    def __init__(self):
        self.lessons = []

    def start_episode(self):
        pass

    def act(self, observation):
        return np.array([9.0, -4.5])

    def observe(self, *lesson):
        self.lessons.append(lesson)

    def predict(self, observation, state=None):
        return np.array([0.01, 0.0]), None


def features(offset):
    return np.array([offset, 0.0, 1.5, 1.5])


@pytest.fixture
def tracker():
    return Tracker(Eager(), GuardSettings().scara_limits(), TrackerSettings(), False)


def test_it_teaches_the_command_really_sent_and_the_reward_of_eq_19(tracker):
    sent = tracker.step(features(0.03), math.inf)
    tracker.step(features(0.02), 0.1)
    ((_, action, reward, _),) = tracker.controller.lessons
    assert action.tolist() == sent.tolist()
    assert sent == pytest.approx(0.35 * math.radians(50) * np.array([1, -0.5]), rel=0.02)
    assert reward == pytest.approx(0.01 / (0.8 * math.radians(5)))


def test_it_learns_nothing_across_a_loss_a_gap_or_a_hold(tracker):
    for offset, duration in [(0.01, 0.1), (math.nan, 0.1), (0.01, 0.1), (0.01, math.inf)]:
        tracker.step(features(offset), duration)
    tracker.hold()
    tracker.step(features(0.01), 0.1)
    assert tracker.controller.lessons == []


@pytest.mark.parametrize(("last_offset", "pursues"), [(0.01, False), (0.09, True)])
def test_a_hidden_target_is_waited_for_and_one_that_left_is_followed(tracker, last_offset, pursues):
    tracker.step(features(last_offset), 0.1)
    assert np.sign(tracker.step(features(math.nan), 0.1)).tolist() == [pursues, 0]


@pytest.mark.parametrize("simulated", [True, False])
def test_only_a_simulated_arm_goes_home_from_a_loss_at_a_limit(simulated):
    tracker = Tracker(Eager(), GuardSettings().scara_limits(), TrackerSettings(), simulated)
    tracker.step(features(0.01), 0.1)
    joints = np.array([1.5, -0.49])
    for _ in range(40):
        joints = joints + 0.1 * tracker.step(np.r_[math.nan, math.nan, joints], 0.1)
    assert (joints[1] > 0.5) == simulated


def test_frozen_it_neither_explores_nor_learns(tracker):
    tracker.learning = False
    assert [tracker.step(features(0.01), 0.1).tolist() for _ in range(3)] == [[0.01, 0.0]] * 3
    assert tracker.controller.lessons == []


@pytest.mark.parametrize(
    ("rate", "stride"), [(5, 1), (10, 1), (15, 2), (20, 2), (25, 3), (30, 3), (60, 6)]
)
def test_steps_are_even_at_common_frame_rates(rate, stride):
    cadence, jitter = Cadence(0.1), np.random.default_rng(0).uniform(-0.002, 0.002, 300)
    due = [
        frame
        for frame in range(300)
        if (cadence.step_length(frame / rate + jitter[frame]) or math.inf) < math.inf
    ]
    assert set(np.diff(due)[-30:]) == {stride}
