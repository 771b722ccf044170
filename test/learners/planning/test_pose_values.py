"""Spare axes learn which poses lose the target, and keep away from them."""

import copy
import math

import numpy as np
import pytest

from rq_learning import load
from rq_learning.envs.spare_joint import SpareJointEnv
from rq_learning.learners.planning.planning_cluster_q import PlanningClusterQ
from rq_learning.learners.planning.pose_values import PoseValues
from rq_learning.tracking.settings import TrackerSettings
from rq_learning.tracking.task import Task
from rq_learning.tracking.tracker import LOSS_REWARD, Tracker

WALL = np.array([(0, y, z) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])  # in the plane x = 0
ALONG_HEADING = np.array([(0.4, -0.4, 0), (-0.4, 0.4, 0), (0, 0.4, -0.4), (0, -0.4, 0.4)])


def values_of(losses):
    values = PoseValues(3)
    for pose in losses:
        values.note_loss(pose)
    return values


def trained(**settings):
    env = SpareJointEnv(hazard="none")
    learner = PlanningClusterQ(env, seed=0, **env.task.hints, **settings)
    steps = []
    learner.learn(120, steps.append)
    return learner, steps[-1].next_observation


@pytest.fixture(scope="module")
def original():
    return trained()


@pytest.fixture
def learned(original):
    return copy.deepcopy(original)


def lose_beside(learner, observation, side, reward=-1.0):
    """End episodes at poses whose last link is turned 0.45 rad farther to one side."""
    for shift in ALONG_HEADING + side * 0.15:
        there = observation + np.append((0, 0), shift)
        learner.start_episode()
        learner.observe(there, np.zeros(3), reward, there, terminated=True)


def turning(learner, observation):
    """Return the last link's spin [rad/s] with the target nearly centred."""
    return learner.predict(np.append((0.005, 0), observation[2:]))[0].sum()


def test_two_losses_are_bad_luck_and_more_lower_the_value():
    found = [values_of(WALL[:count]).at(WALL[0])[0] for count in (0, 2, 3, 4)]
    assert 0 == found[0] == found[1] > found[2] > found[3] > -1


@pytest.mark.parametrize("side", [-1, 1])
def test_a_few_losses_mark_a_wall_beyond_them(side):
    values = values_of(WALL)
    beside, uphill = values.at(np.array([side * 0.3, 1.5, 0]))
    assert side * uphill[0] > 0.9
    assert beside < 5 * values.at(np.array([side * 1.5, 0.3, 0]))[0] < 0


def walk(values, start, end):
    for pose in np.linspace(start, end, 50):
        values.note_sighting(pose)


def test_a_pose_that_is_passed_safely_is_cleared_and_not_blamed_again():
    values = values_of(WALL)
    walk(values, WALL[0] - (1, 0, 0), WALL[0] + (1, 0, 0))
    assert values.at(WALL[0])[0] == values_of(WALL[1:]).at(WALL[0])[0] < 0
    values.note_loss(WALL[0])
    assert values.used.sum() == 3


def test_losses_that_are_as_common_at_safe_poses_mark_nothing_until_others_outnumber_them():
    values, far = values_of(WALL), np.array([3.0, 0, 0])
    for _ in range(2):
        walk(values, far - 1, far + 1)
    for _ in range(3):
        values.note_loss(far)
    assert values.at(WALL[0])[0] == 0
    for pose in [*WALL, *WALL]:
        values.note_loss(pose)
    assert values.at(WALL[0])[0] < -0.5


def test_the_way_to_a_loss_is_not_safe_however_often_it_is_taken():
    values = PoseValues(3)
    for _ in range(4):
        walk(values, WALL[0] - (1, 0, 0), WALL[0])
        values.note_loss(WALL[0])
    assert values.at(WALL[0])[0] == pytest.approx(0.5**3 - 1)


def test_a_full_memory_still_takes_a_loss():
    values = values_of(np.zeros((130, 3)))
    values.note_loss(np.ones(3))
    assert values.at(np.ones(3))[0] < -0.9


@pytest.mark.parametrize("side", [-1, 1])
def test_the_spare_joint_turns_away_from_the_losses(learned, side):
    learner, observation = learned
    spin, value = turning(learner, observation), learner.value(observation)
    lose_beside(learner, observation, side)
    assert side * (turning(learner, observation) - spin) < -0.05
    assert learner.value(observation) < value - 1


def test_an_ending_without_a_penalty_is_no_loss(learned):
    learner, observation = learned
    lose_beside(learner, observation, 1, reward=1.0)
    assert not learner.saved()[1]["values.used"].any()


def test_without_a_loss_values_change_nothing_and_they_can_be_turned_off(learned):
    plain, observation = trained(pose_values=False)
    assert observation.tobytes() == learned[1].tobytes()
    lose_beside(plain, observation, 1)
    assert not plain.saved()[1]["values.used"].any()


def test_values_are_saved_and_a_file_without_them_opens(learned, tmp_path):
    learner, observation = learned
    lose_beside(learner, observation, 1)
    learner.save(tmp_path / "policy.npz")
    loaded = load(tmp_path / "policy.npz")
    assert turning(loaded, observation) == pytest.approx(turning(learner, observation))
    header, arrays = learner.saved()
    loaded.restore((header, {k: v for k, v in arrays.items() if not k.startswith("values.")}))
    assert loaded.value(observation) > learner.value(observation) + 1


@pytest.mark.parametrize(("unseen", "moved", "kept"), [(2, 0.3, 0), (9, 0, 0), (9, 0.1, 1)])
def test_the_tracker_blames_a_pose_until_the_target_shows_from_it(learned, unseen, moved, kept):
    learner, observation = learned
    axes = tuple(axis._replace(acceleration=5.0) for axis in learner.env.task.limits.axes)
    task = Task(learner.env.task.features, axes)
    tracker = Tracker(learner, task, TrackerSettings(when_lost="wait"), False)
    seen, rewards = np.append((0, 0), observation[2:] - (0, 0, 1)), []
    for frame in [seen] * 2 + [np.append((math.nan, math.nan), seen[2:])] * unseen:
        tracker.step(frame, 0.1)
        rewards.append(tracker.reward)
    assert (LOSS_REWARD in rewards) == (unseen > 4) == learner.saved()[1]["values.used"].any()
    tracker.step(seen + np.array([0, 0, 0, 0, moved]), 0.1)
    assert learner.saved()[1]["values.used"].sum() == kept
