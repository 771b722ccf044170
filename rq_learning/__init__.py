"""Region-based Q-learning: learners for Gymnasium tasks, and an arm that learns to track."""

from typing import TYPE_CHECKING, Any

from rq_learning.errors import InputError, how_to_install

try:
    import gymnasium as gym
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(how_to_install(error), name=error.name) from None

from rq_learning.learners.catalogue import ALGORITHMS, learner_class, load

if TYPE_CHECKING:
    from rq_learning.learners.planning.planning_cluster_q import PlanningClusterQ
    from rq_learning.learners.region.cluster_q import ClusterQ
    from rq_learning.learners.region.region_q import RegionQ
    from rq_learning.learners.tabular.tabular_q import TabularQ
    from rq_learning.learners.voronoi.voronoi_q import VoronoiQ

__all__ = ["ClusterQ", "InputError", "PlanningClusterQ", "RegionQ", "TabularQ", "VoronoiQ", "load"]

gym.register(
    "rq_learning/ScaraTracking-v0", "rq_learning.envs.tracking:TrackingEnv", max_episode_steps=100
)
gym.register(
    "rq_learning/ArmTracking-v0",
    "rq_learning.envs.arm_tracking:ArmTrackingEnv",
    max_episode_steps=900,
)
gym.register(
    "rq_learning/Navigation-v0", "rq_learning.envs.navigation:NavigationEnv", max_episode_steps=300
)
gym.register(
    "rq_learning/Feeding-v0", "rq_learning.envs.feeding:FeedingEnv", max_episode_steps=10_000
)


def __getattr__(name: str) -> Any:
    """Import a learner on first use, so that processes without one never pay for scipy."""
    for algorithm, location in ALGORITHMS.items():
        if location.endswith(f":{name}"):
            return learner_class(algorithm)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
