"""Files that release 0.1.0 wrote, with seed 7, open whole, perform, and go on learning.

`cq-plan-graph` is from 400 steps of `track --fast`; the others are from `train`.
"""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import rq_learning
from rq_learning.learners.policy_file import read_policy
from rq_learning.runs.evaluation import episode_returns, tracking_score
from rq_learning.tracking.policy_task import hints_for_old_file
from rq_learning.tracking.task import TRACKING

FOLDER = Path(__file__).parents[1] / "data" / "format-1"
NAVIGATION = "rq_learning/Navigation-v0"


def reopened_after_learning(model, env, tmp_path):
    before = model.num_timesteps
    model.set_env(env)
    model.learn(200).save(tmp_path / "again.npz")
    again = rq_learning.load(tmp_path / "again.npz")
    assert again.num_timesteps == before + 200
    return again


@pytest.mark.parametrize(
    ("algorithm", "steps", "released_return"),
    [
        ("q", 2500, 29.29),
        ("rq", 2500, 29),
        ("cq", 2500, 29.91),
        ("vqe", 2500, 29),
        ("cq-plan", 600, 29.5),
    ],
)
def test_each_learner_navigates_as_it_did(algorithm, steps, released_return, tmp_path):
    model = rq_learning.load(FOLDER / f"{algorithm}-navigation.npz")
    assert (model.algorithm, model.num_timesteps) == (algorithm, steps)
    header, arrays = read_policy(FOLDER / f"{algorithm}-navigation.npz")
    assert header["format_version"] == 1
    np.testing.assert_equal(dict(model.saved()[1]), dict(arrays))
    assert episode_returns(model, gym.make(NAVIGATION), 1) == pytest.approx(
        released_return, abs=0.01
    )
    again = reopened_after_learning(model, gym.make(NAVIGATION), tmp_path)
    assert episode_returns(again, gym.make(NAVIGATION), 1) > 27


@pytest.mark.parametrize(("name", "steps"), [("cq-plan-env", 300), ("cq-plan-graph", 399)])
def test_a_tracking_policy_tracks_as_it_did(name, steps, tmp_path):
    path = FOLDER / f"{name}.npz"
    model = rq_learning.load(path, hints=hints_for_old_file(path) if "graph" in name else {})
    assert model.settings.positions == ((2, 3) if "graph" in name else None)
    assert model.num_timesteps == steps
    for each in (model, None):
        each = each or reopened_after_learning(model, gym.make(TRACKING), tmp_path)
        error, lost = tracking_score(each, gym.make(TRACKING), episodes=5)
        assert (error < 4.8, lost) == (True, 0)
