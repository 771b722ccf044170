import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from hypothesis import given
from hypothesis import strategies as st

from rq_learning import InputError, TabularQ
from rq_learning.learners.action_levels import ActionLevels
from rq_learning.learners.q_learning import QSettings, epsilon_greedy, q_update
from rq_learning.learners.spaces import Spaces
from rq_learning.regions.grid import Grid, Lattice

states = st.lists(st.floats(0, 1), min_size=1, max_size=5).map(np.array)


def test_cells_are_numbered_by_row_and_the_outside_counts_for_the_nearest():
    grid = Grid(np.array([0.0, -1.0]), np.array([4.0, 2.0]), (2, 3))
    places = [(0.1, -0.9), (0.1, 0.5), (3, 0.5), (4, 2), (-9, 9)]
    assert [grid.cell(np.array(place)) for place in places] == [0, 1, 4, 5, 2]
    assert grid.centres(np.array([4])).tolist() == [[3, 0.5]]


@pytest.mark.parametrize("count", [4, 5])
@pytest.mark.parametrize("centred", [True, False])
def test_a_wrapping_dimension_has_a_centre_or_an_edge_straight_ahead(count, centred):
    grid = Grid(np.array([-180.0]), np.array([180.0]), [count], wrap=[0], centred=centred)
    left, right, again = (grid.cell(np.array([angle])) for angle in (-1, 1, 361))
    assert (left == right) == centred
    assert again == right
    assert len({grid.cell(np.array([angle])) for angle in range(-180, 181)}) == count


@given(states, st.integers(1, 7))
def test_a_lattice_finds_the_corners_round_a_state(state, count):
    lattice = Lattice([count] * state.size)
    (corners,) = lattice.corners(np.array([lattice.cell(state)]))
    rows, squares = lattice.neighbours(state)
    assert (corners.min(axis=0) - 1e-9 <= state).all()
    assert (state <= corners.max(axis=0) + 1e-9).all()
    assert squares == pytest.approx((((corners - state) * count) ** 2).sum(axis=1), abs=1e-9)
    assert (
        rows.tolist() == (np.rint(corners * count) @ (count + 1) ** np.arange(state.size)).tolist()
    )


def test_levels_divide_a_box_and_any_action_finds_the_nearest():
    levels = ActionLevels(Box(np.float32([0, -100]), np.float32([1, 300])), (2, 3), "test")
    assert [levels[index].tolist() for index in (0, 1, 5)] == [[0, -100], [0, 100], [1, 300]]
    assert levels.index(np.array([0.6, 190])) == 4
    assert len(ActionLevels(Box(-1, 1, (2,)), 3, "test", centre=False)) == 8


def test_discrete_actions_keep_their_start():
    levels = ActionLevels(Discrete(3, start=-1), 3, "test")
    assert (levels[0], levels.index(np.int64(1))) == (-1, 2)
    with pytest.raises(InputError, match="from -1 to 1"):
        levels.index(2)


def test_equation_1_is_greedy_but_for_a_share_of_random_actions():
    values, rng = np.array([0.0, 2.0, 1.0, 2.0]), np.random.default_rng(0)
    assert epsilon_greedy(values, 1.0, None) == 1
    shares = np.bincount([epsilon_greedy(values, 0.4, rng) for _ in range(4000)]) / 4000
    assert shares == pytest.approx([0.1, 0.4, 0.1, 0.4], abs=0.03)


@pytest.mark.parametrize(("following", "expected"), [(np.array([-1.0, 4.0]), 2.75), (None, 2.25)])
def test_equation_2(following, expected):
    # With α = 0.75: 0.75·2 + 0.25·(3 + 0.5·4), and without the last term after a terminal step.
    values = np.array([7.0, 2.0])
    q_update(values, 1, 3.0, following, QSettings(step_size=0.25, gamma=0.5))
    assert values.tolist() == [7.0, expected]


def test_a_late_reward_reaches_the_cell_before():
    model = TabularQ(Spaces(Box(0, 2, (1,)), Discrete(2)), cells=2, step_size=1, gamma=0.5)
    model.observe([1.5], 0, 8.0, [1.5], terminated=True)
    assert model.region_of([0.5]) is None
    model.observe([0.5], 1, 0.0, [1.5], truncated=True)
    assert (model.value([0.5]), model.predict([0.5])[0]) == (4.0, 1)
    assert model.region_points()[model.region_of([0.1])].tolist() == [[0.5]]


@pytest.mark.parametrize(
    ("dimensions", "settings", "way_out"),
    [
        (8, {"cells": 35}, "lower `cells`"),
        (200, {}, "use VoronoiQ"),
        (3, {"cells": (2, 2)}, "one number or 3"),
        (2, {"wrap": [2]}, "from 0 to 1"),
        (2, {"levels": 100}, "lower `levels`"),
    ],
)
def test_refusals(dimensions, settings, way_out):
    with pytest.raises(InputError, match=way_out):
        TabularQ(Spaces(Box(0, 1, (dimensions,)), Box(-1, 1, (2,))), **settings)
