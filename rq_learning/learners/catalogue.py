"""The learners by name, and opening a saved one."""

import importlib
import os
from typing import Any

import gymnasium as gym

from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.policy_file import read_policy
from rq_learning.learners.spaces import Spaces
from rq_learning.settings import require_known

# --algorithm: (module, class)
ALGORITHMS = {
    "q": ("tabular_q", "TabularQ"),
    "rq": ("region_q", "RegionQ"),
    "cq": ("cluster_q", "ClusterQ"),
    "cq-plan": ("planning_cluster_q", "PlanningClusterQ"),
    "vqe": ("voronoi_q", "VoronoiQ"),
}


def learner_class(algorithm: str) -> type[Learner[Any]]:
    """Return the class behind an `--algorithm` name."""
    require_known(algorithm, ALGORITHMS, "algorithm")
    module, name = ALGORITHMS[algorithm]
    found: type[Learner[Any]] = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    return found


def load(
    path: str | os.PathLike[str], env: gym.Env[Any, Any] | Spaces | None = None
) -> Learner[Any]:
    """Open a policy file. `env` is where it goes on learning, and must have the saved spaces."""
    header, arrays = read_policy(path)
    try:
        model = learner_class(header["algorithm"]).from_saved(header, arrays)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"policy file {path} is damaged: {error!r}") from error
    if env is not None:
        try:
            model.set_env(env)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    return model
