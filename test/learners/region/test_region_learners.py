"""RegionQ and ClusterQ as a whole."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box

from rq_learning import ClusterQ, InputError, RegionQ
from rq_learning.experiments.region_paper.runs import navigation_run
from rq_learning.learners.region import replay
from rq_learning.learners.spaces import Spaces
from rq_learning.runs.evaluation import tracking_score
from rq_learning.tracking.task import TRACKING

both = pytest.mark.parametrize("learner", [RegionQ, ClusterQ])


def spaces(dimensions=1):
    return Spaces(Box(-5, 20, (dimensions,)), Box(1, 7, (1,)))


def taught(model, steps, scale=1.0):
    """Teach one-step episodes whose best action runs from 2 to 6 along the first dimension."""
    for state in np.random.default_rng(0).uniform(-5, 20, (steps, model.low.size)):
        action = model.act(state)
        reward = 6 - abs(action.item() - 2.8 - 0.16 * state[0])  # a true triangle of Fig. 2
        model.observe(state, action, scale * reward, state, terminated=True)
    return model


@pytest.mark.parametrize("move_limit", ["axis", "length"])
def test_both_converge_on_navigation_and_clusters_need_fewer_vertices(move_limit):
    task = {"start": (300, 320), "goal": (90, 200), "move_limit": move_limit}
    vertices = {}
    for name in ("RegionQ", "ClusterQ"):
        runs = [navigation_run(name, task, seed, deadline=50) for seed in range(3)]
        assert np.median([run["converged"] for run in runs]) <= 50
        vertices[name] = np.median([run["vertices"] for run in runs])
    assert vertices["ClusterQ"] < vertices["RegionQ"]


@both
def test_tracks_with_a_turned_and_mirrored_camera(learner):
    rig = {"camera_yaw": 2.0, "mirrored": True}
    model = learner(gym.make(TRACKING, **rig), seed=0).learn(6000)
    score = tracking_score(model, gym.make(TRACKING, **rig), episodes=5)
    assert score.error_mm < 20
    assert score.lost == 0


@both
@pytest.mark.parametrize(("dimensions", "blend"), [(1, True), (1, False), (3, True)])
def test_learns_actions_and_values_in_a_lopsided_range(learner, dimensions, blend):
    model = taught(learner(spaces(dimensions), seed=0, blend=blend), 2500)
    states = np.linspace([0] * dimensions, [15] * dimensions, 20)
    errors = model.predict(states)[0].ravel() - (2.8 + 0.16 * states[:, 0])
    assert np.abs(errors).mean() < 0.35  # the middle action is 0.63 off
    assert model.value(states[10]) == pytest.approx(6, rel=0.15)


@both
def test_the_unit_of_reward_does_not_matter(learner):
    small, large = (taught(learner(spaces(), seed=0), 200, scale) for scale in (2**-30, 2**30))
    assert small.predict([3.0])[0] == pytest.approx(large.predict([3.0])[0])


@both
@pytest.mark.parametrize(("terminated", "value"), [(False, 2), (True, 1)])
def test_values_are_discounted_sums(learner, terminated, value):
    model = learner(spaces(), seed=0, gamma=0.5)
    for _ in range(400):
        model.observe([3.0], [4.0], 1.0, [3.0], terminated)
    assert model.value([3.0]) == pytest.approx(value, abs=0.01)


@both
def test_a_state_lies_within_the_region_that_it_founded(learner):
    model = learner(spaces(2), seed=0)
    assert (model.region_points(), model.region_of([1, 2])) == ([], None)
    model.observe([1, 2], [4.0], 0.0, [1, 2])
    points = model.region_points()[model.region_of([1, 2])]
    assert (points.min(axis=0) - 1e-9 <= [1, 2]).all()
    assert (points.max(axis=0) + 1e-9 >= [1, 2]).all()


def test_clusters_form_from_steps_that_never_take_the_default_action():
    model = ClusterQ(spaces(), seed=0)
    for state in np.linspace(-5, 20, 50):
        model.observe([state], [2.0], 1.0, [state])
    assert np.ptp(np.concatenate(model.region_points())) > 20


def test_the_default_action_probes_but_is_never_the_greedy_one():
    model = ClusterQ(spaces(), seed=0, default_action=[2.5])
    assert np.mean([model.act([0.0]) == 2.5 for _ in range(1000)]) == pytest.approx(0.3, abs=0.05)
    assert model.predict([0.0])[0] == 4


def test_replay_keeps_only_the_latest_steps(monkeypatch):
    monkeypatch.setattr(replay, "CAPACITY", 5)
    ring = replay.Replay(1, 1)
    for index in range(12):
        ring.add(np.array([index]), np.zeros(1), np.zeros(1), -3.0, terminated=index == 11)
    batch = ring.batch(2, 100, np.random.default_rng(0))
    assert batch.states[:2, 0].tolist() == [10, 11]
    assert batch.goes_on[:2].tolist() == [1, 0]
    assert set(batch.states[2:, 0]) == {7, 8, 9, 10, 11}
    assert ring.reward_scale == pytest.approx(3)


@both
def test_arrays_of_the_wrong_shape_are_refused(learner):
    header, arrays = taught(learner(spaces(), seed=0), 50).saved()
    for name, array in arrays.items():
        with pytest.raises(ValueError, match=r"shape|fit together"):
            learner.from_saved(header, {**arrays, name: array[:0]})


@pytest.mark.parametrize(
    ("learner", "dimensions", "settings", "way_out"),
    [
        (RegionQ, 8, {"cells": 35}, "lower `cells`"),
        (RegionQ, 11, {}, "use ClusterQ"),
        (ClusterQ, 25, {}, "at most 24"),
        (ClusterQ, 2, {"default_action": [0]}, r"from \[1.0\] to \[7.0\]"),
        (ClusterQ, 2, {"default_action": [2, 2]}, "default_action"),
    ],
)
def test_refusals(learner, dimensions, settings, way_out):
    with pytest.raises(InputError, match=way_out):
        learner(spaces(dimensions), **settings)
