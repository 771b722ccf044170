import math

import numpy as np
import pytest
from tasks import TASK

from rq_learning.learners.region.region_q import RegionQ
from rq_learning.robot.axis import Axis
from rq_learning.servos import UncalibratedServo
from rq_learning.sim.rig import Rig
from rq_learning.tracking.cadence import Cadence
from rq_learning.tracking.settings import TrackerSettings
from rq_learning.tracking.task import EVERY_FRAME, Task
from rq_learning.tracking.tracker import LOSS_REWARD, Tracker
from rq_learning.vision.features import Feature


class Eager:
    """Always asks for far too much, and notes what it is taught."""

    bridges_gaps, trouble, goal = False, None, TASK.goal

    def __init__(self):
        self.lessons = []

    def start_episode(self):
        pass

    def saved(self):
        return len(self.lessons)

    def act(self, observation):
        return np.array([9.0, -4.5])

    def observe(self, *lesson, duration):
        self.lessons.append(lesson)

    def predict(self, observation, state=None, duration=None):
        return np.array([0.01, 0.0]), None


def features(offset):
    return np.array([offset, 0.0, 1.5, 1.5])


@pytest.fixture
def tracker():
    return Tracker(Eager(), TASK, TrackerSettings(), False)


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


@pytest.mark.parametrize(
    ("last_offset", "learning", "lessons"), [(0.09, True, 1), (0.01, True, 0), (0.09, False, 0)]
)
def test_a_model_free_learner_pays_once_for_a_target_that_left(last_offset, learning, lessons):
    learner = RegionQ(TASK.spaces, seed=0, goal=TASK.goal)
    tracker = Tracker(learner, TASK, TrackerSettings(learning=learning), False)
    for offset in (last_offset, math.nan, math.nan):
        tracker.step(features(offset), 0.1)
    rewards_and_going_on = learner.saved()[1]["replay_steps"][:, -2:]
    assert rewards_and_going_on.tolist() == [[LOSS_REWARD, 0]] * lessons


@pytest.mark.parametrize("simulated", [True, False])
def test_only_a_simulated_arm_goes_home_from_a_loss_at_a_limit(simulated):
    tracker = Tracker(Eager(), TASK, TrackerSettings(), simulated)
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


@pytest.mark.parametrize(("units", "count"), [(["rad"], 1), (["m", "rad", "rad"], 3)])
def test_nothing_in_the_loop_assumes_two_joints_or_two_features(units, count):
    axes = [Axis(f"j{n}", unit, -2, 2, 0.5, 10) for n, unit in enumerate(units)]
    task = Task(tuple(Feature(f"f{n}", "m", 0.01 * n, 0.2) for n in range(count)), tuple(axes))
    tracker = Tracker(UncalibratedServo(task, Rig(), 0), task, TrackerSettings(), False)
    rng = np.random.default_rng(0)
    jacobian, joints = np.linalg.qr(rng.normal(size=(count, count)))[0] / 2, np.zeros(count)
    for _ in range(80):
        observation = task.joined(0.05 + jacobian @ joints + rng.normal(0, 1e-4, count), joints)
        joints = joints + 0.1 * tracker.step(observation, 0.1)
    assert tracker.fault is None
    assert task.distance(observation) < 0.002


@pytest.mark.parametrize(("rate", "stride"), [(10, 1), (30, 1), (60, 1), (120, 2)])
def test_by_default_every_frame_is_a_step_up_to_60_hz_and_a_missing_one_is_bridged(rate, stride):
    cadence = Cadence(EVERY_FRAME, any_pace=True)
    lengths = [
        cadence.step_length(frame / rate)
        for frame in range(200)
        if frame not in (180, 181, 182)[: 2 * stride - 1]
    ]
    assert {round(rate * each) for each in lengths[100:] if each} <= {
        stride,
        2 * stride,
        2 * stride + 1,
    }
    assert max(each for each in lengths[100:] if each) > stride / rate + 1e-6
