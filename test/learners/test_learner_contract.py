"""What every learner promises."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, MultiBinary
from tasks import GOAL

import rq_learning
from rq_learning import InputError
from rq_learning.learners.catalogue import ALGORITHMS, create
from rq_learning.learners.spaces import Spaces
from rq_learning.tracking.task import TRACKING

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)
every_form = pytest.mark.parametrize(
    ("algorithm", "goal"), [*((name, None) for name in ALGORITHMS), ("cq-plan", GOAL)]
)


def new(algorithm, goal=None):
    return create(algorithm, gym.make(TRACKING), 0, {}, {"goal": goal})


def assert_same(one, other):
    (header, arrays), (other_header, other_arrays) = one, other
    assert header == other_header
    np.testing.assert_equal(dict(arrays), dict(other_arrays))


@every_form
def test_learning_goes_on_where_it_stopped(algorithm, goal):
    in_one, in_two = new(algorithm, goal).learn(130), new(algorithm, goal).learn(45).learn(85)
    assert_same(in_one.saved(), in_two.saved())


@every_form
def test_a_loaded_policy_learns_on_exactly_as_the_saved_one(algorithm, goal, tmp_path):
    model = new(algorithm, goal).learn(150)
    model.save(tmp_path / "arm")
    loaded = rq_learning.load(tmp_path / "arm")
    assert type(loaded) is type(model)
    model.set_env(gym.make(TRACKING))
    assert_same(model.learn(120).saved(), loaded.learn(120).saved())


@every_form
def test_predict_follows_stable_baselines_and_changes_nothing(algorithm, goal):
    model = new(algorithm, goal).learn(100)
    before = model.saved()
    model.observation_space.seed(0)
    batch = np.array([model.observation_space.sample() for _ in range(3)])
    actions, state = model.predict(batch)
    assert all(action in model.action_space for action in actions)
    np.testing.assert_allclose(actions, [model.predict(row)[0] for row in batch], atol=1e-6)
    restarted, _ = model.predict(batch[::-1], state, episode_start=np.array([True, False, True]))
    np.testing.assert_allclose(restarted[[2, 0]], actions[[0, 2]], atol=1e-6)
    assert model.predict(batch[0], deterministic=False)[0] in model.action_space
    assert np.isfinite(model.value(batch[0]))
    assert model.region_of(batch[0]) in (None, *range(len(model.region_points())))
    assert_same(before, model.saved())


@every_algorithm
def test_odd_shapes_and_lopsided_actions_work(algorithm):
    spaces = Spaces(Box(-3, 7, (1, 2)), Box(2, 5, (1,), np.float64))
    model, observation = create(algorithm, spaces, 0, {}), np.zeros((1, 2))
    for _ in range(40):
        action = model.act(observation)
        assert action in spaces.action_space
        model.observe(observation, action, -abs(action[0] - 3), observation := observation + 0.1)
    assert model.predict(observation[None])[0].shape == (1, 1)


@every_algorithm
def test_bad_input_is_refused_and_teaches_nothing(algorithm):
    model, fine = new(algorithm).learn(10), np.array([0, 0, 1, 1.0])
    before = model.saved()
    for step in [
        (fine * np.nan, [0, 0], 0, fine),
        (fine, [0, 0], np.inf, fine),
        (fine, [0], 0, fine),
        (fine, [0, 0], 0, fine[:3]),
    ]:
        with pytest.raises(InputError, match="finite"):
            model.observe(*step)
    assert_same(before, model.saved())
    with pytest.raises(InputError, match="the policy is for observations"):
        model.set_env(gym.make("Pendulum-v1"))


@every_algorithm
@pytest.mark.parametrize(
    ("spaces", "way_out"),
    [
        (Spaces(Box(-np.inf, np.inf, (2,)), Box(-1, 1, (1,))), "pass bounds="),
        (Spaces(Dict(), Box(-1, 1, (1,))), "must be a Box"),
        (Spaces(Box(-1, 1, (2,)), MultiBinary(2)), "takes a Box"),
        (Spaces(Box(-1, 1, (2,)), Box(-np.inf, np.inf, (1,))), "finite action bounds"),
    ],
)
def test_an_unsupported_space_is_refused_with_the_way_out(algorithm, spaces, way_out):
    with pytest.raises(InputError, match=way_out):
        create(algorithm, spaces, 0, {})
