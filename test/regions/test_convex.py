"""The effect function, and the invariants of convex clusters."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rq_learning import InputError
from rq_learning.regions.convex import MAX_DIMENSIONS, ConvexClusters
from rq_learning.regions.effect import effect, effect_shares

quick = settings(derandomize=True, deadline=None, max_examples=40)


@st.composite
def point_sets(draw):
    """Points in 1 to 6 dimensions that span any number of them, often with repeats and ties."""
    dimensions = draw(st.integers(1, 6))
    rank, count = draw(st.integers(0, dimensions)), draw(st.integers(1, 14))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    on_lattice = draw(st.booleans())
    inner = rng.integers(0, 3, (count, rank)) / 2 if on_lattice else rng.random((count, rank))
    axes = np.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0]
    return rng.random(dimensions) + inner @ axes[:rank]


def cluster_of(points):
    clusters = ConvexClusters(len(points[0]), max_clusters=3)
    clusters.generate(np.array(points[0], float))
    for point in points[1:]:
        clusters.extend(0, np.array(point, float))
    return clusters


def mixtures(vertices):
    return np.random.default_rng(0).dirichlet(np.full(len(vertices), 0.5), 5) @ vertices


def test_effect_is_equation_12():
    assert effect(np.array([0.0, 0.25]), 4.0) == pytest.approx([1, 1 / math.e])


def test_effect_shares_survive_great_distances():
    assert effect_shares(np.array([1e6, 1e6 + math.log(3)]), 1.0) == pytest.approx([0.75, 0.25])


@quick
@given(point_sets())
def test_a_cluster_holds_its_vertices_and_what_lies_between(points):
    clusters = cluster_of(points)
    vertices = clusters.vertices(0)
    assert len(vertices) <= clusters.max_vertices
    for state in [*vertices, *mixtures(vertices)]:
        assert clusters.nearest(state) == (0, 0.0)


@quick
@given(point_sets())
def test_extension_only_grows(points):
    clusters = cluster_of(points[:1])
    for point in points[1:]:
        before = clusters.vertices(0)
        row = clusters.extend(0, point)
        assert all(clusters.holds(0, vertex) for vertex in before)
        assert clusters.holds(0, point) or len(before) == clusters.max_vertices
        assert row is None or (clusters.points[row] == point).all()


@quick
@given(point_sets())
def test_contraction_removes_the_state_and_adds_nothing(points):
    clusters = cluster_of(points)
    before = set(clusters.members[0])
    state = mixtures(clusters.vertices(0))[0]
    dropped = set(clusters.contract(0, state))
    assert clusters.nearest(state)[1] > 0
    assert dropped
    assert set(np.flatnonzero(clusters.owners == 0)) == before - dropped


@quick
@given(point_sets())
def test_distance_lies_between_the_gap_and_any_held_state(points):
    clusters = cluster_of(points)
    state = np.random.default_rng(1).normal(size=points.shape[1])
    held = np.vstack([clusters.vertices(0), mixtures(clusters.vertices(0))])
    distance = clusters.distance(0, state)
    assert clusters.gaps(state)[0] - 1e-6 <= distance
    assert distance <= np.linalg.norm(held - state, axis=1).min() + 1e-9


def test_distances_to_a_flat_triangle():
    clusters = cluster_of([[0, 0, 0], [1, 0, 0], [0, 1, 0]])
    assert clusters.distance(0, np.array([0.2, 0.2, 0.5])) == pytest.approx(0.5)
    assert clusters.distance(0, np.array([1.0, 1.0, 0.0])) == pytest.approx(math.sqrt(0.5))
    assert clusters.distance(0, np.array([-3.0, -4.0, 0.0])) == pytest.approx(5)


def test_removal_renumbers_clusters_but_not_vertices():
    clusters = cluster_of([[0, 0], [1, 0]])
    row = clusters.generate(np.array([0.0, 1.0]))
    assert clusters.nearest(np.array([0.0, 0.75])) == (1, pytest.approx(0.25))
    clusters.remove(0)
    assert (clusters.members[0].tolist(), clusters.owners[row]) == ([row], 0)


@pytest.mark.parametrize("dimensions", [2, 8, 17])
def test_thinning_makes_room_in_any_dimension(dimensions):
    points = np.random.default_rng(0).normal(size=(dimensions + 12, dimensions))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    clusters = cluster_of(points[:-1])
    assert clusters.extend(0, points[-1]) is None
    clusters.thin(0)
    assert clusters.extend(0, points[-1]) is not None
    assert clusters.holds(0, clusters.vertices(0).mean(axis=0))


@quick
@given(point_sets())
def test_arrays_restore_the_same_clusters(points):
    clusters, copy = cluster_of(points), ConvexClusters(points.shape[1], max_clusters=3)
    clusters.generate(points[0] + 1)
    copy.restore(clusters.arrays())
    assert (copy.gaps(points[0] / 2) == clusters.gaps(points[0] / 2)).all()
    assert copy.generate(points[0]) == clusters.generate(points[0])


def test_refusals():
    with pytest.raises(InputError, match="at most 24 dimensions"):
        ConvexClusters(MAX_DIMENSIONS + 1, 1)
    with pytest.raises(ValueError, match="do not fit"):
        ConvexClusters(3, 1).restore(cluster_of([[0, 0]]).arrays())
