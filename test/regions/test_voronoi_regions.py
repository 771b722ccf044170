"""The chart, the index and the division under Voronoi elements."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rq_learning.regions.voronoi import VoronoiDivision
from rq_learning.regions.voronoi_chart import Chart
from rq_learning.regions.voronoi_index import NearestIndex


@given(
    changes=st.lists(st.sampled_from(["add", "add", "add", "move", "remove"]), max_size=30),
    dimensions=st.integers(1, 8),
    block=st.sampled_from([1, 4, 100]),
    boxes=st.booleans(),
    stretched=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_index_agrees_with_brute_force_through_moves_and_deletions(
    changes, dimensions, block, boxes, stretched, seed
):
    rng = np.random.default_rng(seed)
    stretch = rng.uniform(0.2, 3, dimensions + 1) if stretched else None
    index, points = NearestIndex(dimensions + 1, boxes, block), []
    index.replace(index.points, stretch)

    def draw():
        # Coarse, so that points coincide and distances tie.
        return np.append(rng.integers(-4, 5, dimensions) / 8, 1)

    def distances(query):
        differences = (np.array(points) - query) * (stretch if stretched else 1)
        return np.linalg.norm(differences, math.inf if boxes else 2, axis=1)

    for change in changes:
        if change == "add" or not points:
            points.append(draw())
            index.add(points[-1])
        elif change == "move":
            number = rng.integers(len(points))
            points[number] = draw()
            index.move(number, points[number])
        else:
            number = rng.integers(len(points))
            points[number] = points[-1]
            points.pop()
            index.remove(number)
        query, limit = draw(), rng.uniform(0, 1)
        if not points:
            assert index.nearest(query) is None
            continue
        np.testing.assert_array_equal(index.points, points)
        gaps, within = distances(query), index.nearest(query, limit)
        assert (within is None) == (gaps.min() > limit)
        for found in {index.nearest(query), within, *index.nearest_each(query[None])} - {None}:
            assert gaps[found] == pytest.approx(gaps.min())
    if len(points) > 1:
        for number, neighbour in enumerate(index.neighbours()):
            gaps = distances(points[number])
            assert neighbour != number
            assert gaps[neighbour] == pytest.approx(np.delete(gaps, number).min())


def test_chart_scales_clips_and_wraps():
    chart = Chart(np.array([0.0, -180]), np.array([10.0, 180]), wrap=[1])

    def point(*state):
        return chart.point(np.array(state))

    np.testing.assert_allclose(point(7.5, 90), [0.25, 0, 1 / math.tau, 1], atol=1e-12)
    np.testing.assert_allclose(point(1e30, 450), point(10, 90), atol=1e-12)
    assert math.dist(point(5, 179), point(5, -179)) == pytest.approx(2 / 360, rel=1e-3)
    np.testing.assert_allclose(chart.states(point(2, -130)[None]), [[2, -130]])


def lattice_division():
    """Points whose x spreads by 0.3 and whose y spreads by 0.03, about 0."""
    division = VoronoiDivision(3)
    division.measure(np.array([[0.3, 0.03, 1], [-0.3, -0.03, 1]]), share=1)
    return division


def test_a_split_crosses_the_axis_that_is_longest_in_standard_deviations():
    division = lattice_division()
    division.split(0, np.diag([0.1**2, 0.02**2, 0]))
    centres = sorted(division.centres.tolist(), key=lambda centre: centre[1])
    np.testing.assert_allclose(centres, [[0, -0.01, 1], [0, 0.01, 1]], atol=1e-12)


def test_a_deleted_elements_space_falls_to_its_neighbours():
    division = lattice_division()
    division.restore(np.array([[x, 0, 1] for x in (-0.2, 0, 0.2, 0.4)]), division.moments)
    division.merge(1, into=0, share=0.25)
    np.testing.assert_allclose(division.centres[:, 0], [-0.15, 0.4, 0.2])
    assert division.index.nearest_each(np.array([[-0.05, 0, 1], [0.05, 0, 1]])).tolist() == [0, 2]
