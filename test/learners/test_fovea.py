import gymnasium as gym
import numpy as np
import pytest

import rq_learning
from rq_learning.learners.catalogue import create
from rq_learning.learners.fovea import Fovea, GoalSettings

LOW, HIGH = np.array([-1.0, 0.0, 10.0]), np.array([1.0, 4.0, 20.0])
GOAL = {0: 0.2, 1: 2.0}
every_algorithm = pytest.mark.parametrize("algorithm", ["rq", "cq", "vqe"])


def test_the_goal_is_magnified_in_the_middle_and_the_view_can_be_undone():
    fovea = Fovea(GoalSettings(goal=GOAL), LOW, HIGH, context=0.1)
    assert fovea.magnified(np.array([0.2, 2, 20])) == pytest.approx([0, 2, 15.5])
    assert fovea.magnified(np.array([0.5, 2, 15])) == pytest.approx([0.65, 2, 15])
    rows = np.random.default_rng(0).uniform(LOW, HIGH, (20, 3))
    assert fovea.observations(np.array(list(map(fovea.magnified, rows)))) == pytest.approx(rows)


def test_exploration_shrinks_toward_the_goal_and_only_with_one():
    with_goal, without = (Fovea(GoalSettings(goal=goal), LOW, HIGH) for goal in (GOAL, None))
    rows = np.array([[0.2, 2, 10], [0.5, 2, 10], [-1, 0, 10]])
    shares = [with_goal.exploration(with_goal.magnified(row)) for row in rows]
    assert shares == pytest.approx([0.2, 0.65**2, 1])
    assert [without.exploration(row) for row in rows] == [1, 1, 1]


@every_algorithm
@pytest.mark.parametrize(("goal", "cause"), [({4: 0}, "from 0 to 3"), ({0: 1}, "between -0.1")])
def test_a_goal_outside_the_observations_is_refused(algorithm, goal, cause):
    with pytest.raises(rq_learning.InputError, match=cause):
        create(algorithm, gym.make("rq_learning/ScaraTracking-v0"), 0, {"goal": goal})


def test_a_goal_changes_defaults_but_not_what_the_user_set():
    env = gym.make("rq_learning/Navigation-v0")
    hints = {"goal": {0: 350, 1: 350}}
    told = create("vqe", env, 0, {"levels": 5}, hints).settings
    assert (told.gamma, told.levels) == (0, 5)
    assert create("vqe", env, 0, {"goal": None}, hints).settings.gamma == 0.985


@every_algorithm
def test_a_policy_with_a_goal_learns_on_from_its_file_as_it_would_have(algorithm, tmp_path):
    env = gym.make("rq_learning/ScaraTracking-v0")
    model = create(algorithm, env, 0, {}, env.unwrapped.task.hints).learn(100)
    model.save(tmp_path / "a.npz")
    model.set_env(env)
    loaded = rq_learning.load(tmp_path / "a.npz").learn(50).saved()[1]
    for name, array in model.learn(50).saved()[1].items():
        assert np.array_equal(array, loaded[name]), name
    for points in model.region_points():
        assert ((model.low <= points) & (points <= model.high)).all()
