"""The experiments of *Region-based Q-learning using Convex Clustering Approach*."""

from collections.abc import Callable, Sequence

from rq_learning.experiments.region_paper import (
    clusters,
    continuous,
    departures,
    navigation,
    tracking,
)
from rq_learning.experiments.sweep import Sweep

EXPERIMENTS: dict[str, Callable[[Sweep, Sequence[int], bool], str]] = {
    "clusters": clusters.growing_clusters,
    "navigation": navigation.convergence,
    "tracking": tracking.action_ranges,
    "departures": departures.departures,
    "continuous": continuous.learners,
    "continuous-long": continuous.long_runs,
    "continuous-departures": continuous.departures,
}
