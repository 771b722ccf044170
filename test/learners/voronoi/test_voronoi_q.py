"""VoronoiQ, as published and adaptive."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import rq_learning
from rq_learning import InputError, VoronoiQ
from rq_learning.experiments.sweep import Sweep
from rq_learning.experiments.voronoi_paper import EXPERIMENTS
from rq_learning.experiments.voronoi_paper.feeding_runs import FEEDING, feeding_run
from rq_learning.learners.spaces import Spaces
from rq_learning.learners.voronoi.batch import Batch
from rq_learning.learners.voronoi.fits import RunningFits
from rq_learning.runs.evaluation import episode_returns

SQUARE = Spaces(Box(0, 10, (2,)), Discrete(2, start=5))
both_forms = pytest.mark.parametrize("form", [{}, {"radius": 0.1}])


def visit(model, *states):
    for state in states:
        model.observe(state, 5, 0, state)
    return np.vstack(model.region_points())


def test_the_papers_update_equation():
    model = VoronoiQ(SQUARE, radius=0.1, step_size=0.5, gamma=0.9)
    model.observe([8, 8], 6, 4, [1, 1], terminated=True)  # 0.5 · 4
    model.observe([1, 1], 5, 1, [8, 8.5])  # 0.5 · (1 + 0.9 · 2)
    model.observe([1.5, 1], 5, 0, [5, 5])  # 1.4 + 0.5 · (0 - 1.4): no element is at (5, 5)
    assert [model.value(state) for state in ([8, 8], [1, 1])] == pytest.approx([2, 0.7])
    assert model.predict([[10, 10], [0, 4]])[0].tolist() == [6, 5]


@pytest.mark.parametrize(
    ("settings", "founded"),
    [
        ({}, [0, 2, 3]),
        ({"shape": "box"}, [0, 3]),
        ({"wrap": [0]}, [0, 2]),
        ({"max_elements": 1}, [0]),
    ],
)
def test_a_state_outside_every_element_founds_one(settings, founded):
    states = np.array([[0.2, 5], [1.1, 5], [1, 5.8], [9.9, 5]])
    model = VoronoiQ(SQUARE, radius=0.1, **settings)
    assert model.region_of(states[0]) is None
    np.testing.assert_allclose(visit(model, *states), states[founded])


def test_fits_are_weighted_ridge_regression():
    rng, fits = np.random.default_rng(0), RunningFits(3, 2, 3)
    features = np.column_stack([rng.normal(size=(60, 2)), np.ones(60)])
    targets, importance = rng.normal(size=60), rng.uniform(1, 30, 60)
    elements, columns = rng.integers(2, size=(2, 60))
    anchors, stiffness = rng.normal(size=(3, 3)), np.array([4.0, 9, 0])
    fits.correct((elements, columns), features, targets, importance, anchors, stiffness)
    mine = (elements == 1) & (columns == 0)
    roots = np.sqrt(importance[mine])
    design = np.vstack([features[mine] * roots[:, None], anchors[1], np.diag([2, 3, 0])])
    wanted = np.linalg.lstsq(design, np.append(targets[mine] * roots, np.zeros(4)), rcond=None)[0]
    np.testing.assert_allclose(fits.weights[1, 0], wanted)
    assert not fits.weights[2].any()


def test_a_trace_stops_at_an_episodes_end_and_at_a_gap():
    moves = [(0, 1, False), (1, 2, True), (2, 3, False), (7, 8, False), (8, 9, False)]
    batch = Batch.of([([a], 0, 0, [b], False, cut) for a, b, cut in moves], 1)
    assert batch.traced(np.array([1.0, 2, 3, 4, 6]), 0.5).tolist() == [2, 2, 3, 7, 6]


def test_adaptive_values_reach_the_discounted_sum():
    model = VoronoiQ(SQUARE, seed=0, gamma=0.5, immediacy=0)
    for _ in range(1500):
        model.observe([2, 2], model.act([2, 2]), 1, [8, 8])
        action = model.act([8, 8])
        model.observe([8, 8], action, 4, [8, 8], terminated=True)
    assert [model.value([2, 2]), model.value([8, 8])] == pytest.approx([3, 4], abs=0.1)


def test_elements_split_up_to_the_budget_and_move_to_where_the_states_are():
    model, rng = VoronoiQ(SQUARE, max_elements=5), np.random.default_rng(0)
    centres = visit(model, *rng.uniform(7, 9, (3000, 2)))
    assert len(centres) == 5
    assert ((centres > 7) & (centres < 9)).all()


def test_an_element_that_adds_nothing_is_merged_to_make_room():
    model, rng = VoronoiQ(SQUARE, max_elements=4), np.random.default_rng(0)

    def roam(low, high, noise, steps):
        for state in rng.uniform(low, high, (steps, 2)):
            model.observe(state, 5, rng.normal(0, noise), state, terminated=True)
        return sum(centre.min() > 5 for centre in model.region_points())

    assert roam(0, 3, noise=0, steps=1500) == 0
    assert roam(7, 10, noise=1, steps=4000) >= 3
    assert len(model.region_points()) == 4


def test_a_state_that_never_changes_does_no_harm():
    model = VoronoiQ(SQUARE, seed=0, gamma=1, epsilon=0)
    for _ in range(3000):
        action = model.act([10, 0])
        model.observe([10, 0], action, action == 6, [10, 0])
    assert model.predict([10, 0])[0] == 6
    assert np.isfinite(model.value([0, 10]))


@both_forms
def test_a_grown_policy_learns_on_exactly_as_it_would_have(form, tmp_path):
    model = VoronoiQ(gym.make(FEEDING), seed=0, wrap=[1, 3], **form).learn(3000)
    model.save(tmp_path / "policy")
    loaded = rq_learning.load(tmp_path / "policy")
    model.set_env(gym.make(FEEDING))
    np.testing.assert_equal(model.learn(2000).saved(), loaded.learn(2000).saved())


@both_forms
def test_arrays_of_the_wrong_shape_are_refused(form):
    header, arrays = VoronoiQ(gym.make(FEEDING), seed=0, **form).learn(1000).saved()
    for name, array in arrays.items():
        with pytest.raises(ValueError):  # noqa: PT011
            VoronoiQ.from_saved(header, {**arrays, name: array[..., :-1]})


@pytest.mark.parametrize(
    ("spaces", "settings", "message"),
    [
        (SQUARE, {"shape": "box"}, "need a radius"),
        (SQUARE, {"radius": 0}, "radius must be between"),
        (SQUARE, {"wrap": [2]}, "from 0 to 1"),
        (SQUARE, {"max_elements": 5000}, "at most 2000 elements"),
        (Spaces(Box(0, 1, (84, 84)), Discrete(4)), {}, "give a radius"),
    ],
)
def test_bad_options_are_refused(spaces, settings, message):
    with pytest.raises(InputError, match=message):
        VoronoiQ(spaces, **settings)


@pytest.mark.parametrize(("settings", "least"), [({}, 150), ({"radius": 0.14, "gamma": 0.9}, 60)])
def test_learns_to_feed(settings, least):
    # Random actions earn about 3 in a period.
    assert feeding_run(2, "vqe", settings, seed=0, period=6000)["rewards"][-1] > least


def test_novelty_finds_the_top_of_the_mountain():
    model = VoronoiQ(gym.make("MountainCar-v0"), seed=0).learn(40_000)
    assert episode_returns(model, gym.make("MountainCar-v0"), 10).mean() > -135


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_writes_its_table(name, tmp_path):
    table = EXPERIMENTS[name](Sweep(tmp_path, jobs=1), [0], True)
    assert len(table.splitlines()) > 3
    assert (tmp_path / f"{name}.csv").read_text().count("\n") > 3
    assert (tmp_path / f"{name}.png").exists() or name in ("feeding-scattered", "voronoi-cost")
