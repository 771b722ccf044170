"""The triangular Q model against values worked out by hand. A row is (peak…, height)."""

import numpy as np
import pytest

from rq_learning.learners.region import triangles as model

TRIANGLE = np.array([0.1, 0.2, 4.0])
ACTION = np.array([0.4, 0.6])  # 0.5 from the peak, along (0.6, 0.8)


def test_the_opposite_action_is_worth_zero():
    values = model.q_value(np.array([1.0, 3.0]), np.array([[1.0], [0.0], [-1.0]]), 0.1)
    assert values == pytest.approx([3, 1.5, 0])


def test_values_fall_with_euclidean_distance():
    assert model.q_value(TRIANGLE, ACTION, 0.1) == pytest.approx(3)


def test_a_low_triangle_still_peaks_at_its_peak():
    assert model.q_value(np.array([0.1, 0.2, -4.0]), ACTION, 2.0) == pytest.approx(-4.5)


def test_equation_10():
    # With α = 0.75, Q goes from 3 to 0.75·3 + 0.25·(1 + 4) = 3.5.
    assert model.q_change(np.array(3.0), np.array(1.0), np.array(4.0), 0.25) == 0.5


@pytest.mark.parametrize(
    ("shares", "best"), [((0.8, 0.1, 0.1), -1), ((0.5, 0.3, 0.2), 0), ((0.3, 0.3, 0.4), 1)]
)
def test_equation_13_finds_the_top_of_the_weighted_sum(shares, best):
    triangles = np.array([[-1.0, 1.0], [0.0, 1.0], [1.0, 2.0]])
    actions = np.linspace(-1, 1, 201)
    total = sum(
        share * height * (1 - abs(actions - peak) / 2)
        for share, (peak, height) in zip(shares, triangles, strict=True)
    )
    assert actions[total.argmax()] == pytest.approx(best)
    assert model.best_peak(triangles, np.array(shares), 0.1).tolist() == [best]


def test_blending_weighs_peaks_and_heights():
    blended = model.blend(np.array([[-1.0, 2.0], [1.0, 6.0]]), np.array([0.25, 0.75]))
    assert blended.tolist() == [0.5, 5.0]


@pytest.mark.parametrize(
    ("change", "peak"), [(0.2, (0.16, 0.28)), (-0.2, (0.04, 0.12)), (-1e6, (-0.5, -0.6))]
)
def test_equation_14_moves_toward_a_better_action_and_away_from_a_worse(change, peak):
    # η = 2·1·0.2 / 4 = 0.1, and never more than 1.
    assert model.shifted_peak(TRIANGLE, ACTION, np.array(change), 0.1) == pytest.approx(peak)


def test_equation_14_makes_the_triangle_pass_through_the_updated_value():
    peak = model.shifted_peak(TRIANGLE, ACTION, np.array(0.2), 0.1)
    assert model.q_value(np.append(peak, 4.0), ACTION, 0.1) == pytest.approx(3.2)


def test_equation_14_survives_a_flat_triangle_and_an_action_at_the_peak():
    assert model.shifted_peak(np.zeros(3), np.zeros(2), np.array(1.0), 0.1).tolist() == [0, 0]


@pytest.mark.parametrize(("value", "peak"), [(4.1, (0.4, 0.6)), (3.9, (0.0, 0.0))])
def test_equation_15_takes_an_action_that_tops_the_triangle(value, peak):
    replaced = model.replaced_peak(TRIANGLE, np.zeros(2), ACTION, np.array(value))
    assert replaced == pytest.approx(peak)
