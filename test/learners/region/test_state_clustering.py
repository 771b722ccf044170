import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rq_learning.learners.region.state_clustering import (
    StateClusters,
    estimated_reward,
    similarity,
    vertex_estimates,
)
from rq_learning.regions.convex import ConvexClusters

TRIANGLE = [(0.1, 0.1), (0.4, 0.1), (0.1, 0.4)]


def empty(dimensions=2, max_clusters=8):
    hulls = ConvexClusters(dimensions, max_clusters)
    values = np.zeros((hulls.capacity, dimensions))
    return StateClusters(hulls, values, threshold=0.5, decay=2.0, margin=0.02, span=0.5)


def probe(clusters, points, reward):
    """Each vertex's values are its position, so that a mix-up of rows shows."""
    for point in map(np.array, points):
        clusters.probe(point, reward, 1.0, point)
    return [
        sorted(map(tuple, clusters.hulls.vertices(index).tolist()))
        for index in range(len(clusters.hulls))
    ]


def test_equation_16_is_a_weighted_mean():
    assert estimated_reward(np.array([0.25, 0.75]), np.array([4.0, -2.0])) == -0.5


def test_equation_16_gives_equal_rewards_back_anywhere():
    clusters = empty()
    probe(clusters, TRIANGLE, 0.7)
    assert clusters.estimate(np.array([0.9, 0.3])) == pytest.approx(0.7)


def test_equation_17():
    assert similarity(1.0, np.array([1.0, 3.0, -5.0]), 2.0) == pytest.approx([1, 0.5, 0.1])


def test_equation_18_lets_no_distant_vertex_foresee_a_reward():
    estimates = vertex_estimates(np.array([0.2, 0.3]), np.array([1.0, 1.0]), span=0.5)
    assert similarity(1.0, estimates, 1.0).tolist() == [1, 0]


def test_similar_states_extend_a_cluster_and_held_ones_leave_it_alone():
    assert probe(empty(), [*TRIANGLE, (0.2, 0.2), (0.09, 0.2)], 0.0) == [sorted(TRIANGLE)]


@pytest.mark.parametrize(("point", "reward"), [((0.3, 0.3), 5.0), ((0.9, 0.9), 0.0)])
def test_a_different_or_distant_state_generates_a_cluster(point, reward):
    clusters = empty()
    probe(clusters, TRIANGLE, 0.0)
    assert probe(clusters, [point], reward) == [sorted(TRIANGLE), [point]]


def test_every_vertex_must_foresee_the_reward():
    clusters = empty()
    probe(clusters, [(0.1, 0.1)], 0.0)
    probe(clusters, [(0.2, 0.1)], 0.8)
    assert len(probe(clusters, [(0.3, 0.1)], 1.6)) == 2


def test_contraction_splits_off_the_state_with_its_nearest_vertex():
    clusters = empty()
    probe(clusters, TRIANGLE, 0.0)
    assert probe(clusters, [(0.3, 0.12)], 5.0) == [
        [(0.1, 0.1), (0.1, 0.4)],
        [(0.3, 0.12), (0.4, 0.1)],
    ]
    assert clusters.rewards[clusters.hulls.members[1]].tolist() == [5, 0]


def test_a_full_partition_neither_splits_nor_generates():
    clusters = empty(max_clusters=1)
    probe(clusters, TRIANGLE, 0.0)
    assert probe(clusters, [(0.2, 0.2), (0.9, 0.9)], 5.0) == [sorted(TRIANGLE)]


@settings(max_examples=40)
@given(st.integers(2, 6), st.integers(0, 6), st.integers(0, 10_000))
def test_any_probes_keep_the_invariants(dimensions, rank, seed):
    """States come from a coarse grid in a point, a line, a plane or more, so many coincide."""
    rng, clusters = np.random.default_rng(seed), empty(dimensions)
    axes = rng.uniform(0, 0.2 / max(rank, 1), (rank, dimensions))
    points = rng.integers(5, size=(30, rank)) @ axes
    for point in points:
        probe(clusters, [point], rng.normal(0, 0.7))
    hulls = clusters.hulls
    for index, rows in enumerate(hulls.members):
        vertices = hulls.points[rows]
        assert all(hulls.holds(index, vertex) for vertex in vertices)
        assert (clusters.values[rows] == vertices).all()
        assert np.linalg.norm(vertices - vertices[:, None], axis=2).max() <= clusters.span
    rows, squares = clusters.neighbours(points)
    for cluster, found, real in zip(clusters.acting(points), rows, squares < np.inf, strict=True):
        assert sorted(found[real]) == sorted(hulls.members[cluster])
