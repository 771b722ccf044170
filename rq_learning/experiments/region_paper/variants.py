"""The learners that the experiments compare, by the names that their tables use."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym

from rq_learning.experiments.region_paper import as_printed as printed
from rq_learning.learners.base import Learner
from rq_learning.learners.planning.planning_cluster_q import PlanningClusterQ
from rq_learning.learners.region.cluster_q import ClusterQ
from rq_learning.learners.region.region_q import RegionQ
from rq_learning.learners.tabular.tabular_q import TabularQ


class Variant(NamedTuple):
    """A learner and its settings."""

    learner: type[Learner[Any]]
    settings: dict[str, Any] = {}  # noqa: RUF012


_TABLE = {"step_size": 0.5, "centre_action": False}  # 8 moves
CONTENDERS = {
    "Q, paper-like": Variant(TabularQ, {**_TABLE, "cells": 35, "gamma": 0.5, "epsilon": 0.1}),
    "Q, tuned": Variant(TabularQ, {**_TABLE, "cells": 20, "gamma": 0.0, "epsilon": 0.8}),
    "RegionQ": Variant(RegionQ),
    "ClusterQ": Variant(ClusterQ),
    "PlanningClusterQ": Variant(PlanningClusterQ),
}

_NO_REPAIRS = {"blend": False, "noise": 0, "replay": 0, "peak_range": 1}
# Each name says what the learner does in place of the departure.
DEPARTURES = {
    "RegionQ": CONTENDERS["RegionQ"],
    "Eq. 19 rewards retreat": Variant(printed.RewardsRetreat),
    "Eq. 10 looks at the same state": Variant(printed.SameStateBootstrap),
    "Eq. 13 adds the triangles": Variant(RegionQ, {"blend": False}),
    "Eq. 13 adds, and μ scales the reward": Variant(printed.EffectScalesReward, {"blend": False}),
    "Eq. 14 always repels": Variant(printed.AlwaysRepels),
    "Eq. 14 takes a sign for each axis": Variant(printed.SignPerAxis),
    "Eq. 14 divides by any height": Variant(printed.NoLeastHeight),
    "Heights only rise": Variant(printed.HeightOnlyRises),
    "Peaks stay within the limits": Variant(RegionQ, {"peak_range": 1}),
    "No exploration": Variant(printed.RandomFirstPeaks, {"noise": 0}),
    "No replay": Variant(RegionQ, {"replay": 0}),
    "γ = 0.9": Variant(RegionQ, {"gamma": 0.9}),
    "RQ as printed, but for Eq. 19": Variant(printed.NothingRepaired, _NO_REPAIRS),
    "ClusterQ": CONTENDERS["ClusterQ"],
    "Eq. 16 and 18 shrink the estimate": Variant(printed.ShrunkEstimates),
    "Eq. 17 on raw rewards": Variant(printed.RawRewards, {"similarity": 0.99}),
    "Any action contracts": Variant(printed.ContractsOnAnyAction),
    "Only the default action outside": Variant(printed.DefaultActionOutside),
    "The default action stands still": Variant(ClusterQ, {"default_action": (0, 0)}),
    "Only probes cluster": Variant(printed.OnlyProbesCluster),
    "No margin": Variant(ClusterQ, {"margin": 0}),
    "One λ for all clusters": Variant(printed.OneRange),
    "New vertices start blank": Variant(printed.BlankNewVertices),
    "No limit on span or number": Variant(ClusterQ, {"span": 10, "max_clusters": 256}),
}


def make_learner(
    variant: str, env: gym.Env[Any, Any], seed: int, goal: Sequence[float] = ()
) -> Learner[Any]:
    """Build a learner by name. Only PlanningClusterQ is told the `goal`."""
    learner, settings = {**CONTENDERS, **DEPARTURES}[variant]
    if learner is PlanningClusterQ:
        settings = {"goal": dict(enumerate(goal))}
    return learner(env, seed=seed, **settings)
