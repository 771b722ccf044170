"""The learners by name, and opening a saved one."""

import os
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

import gymnasium as gym

from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.policy_file import read_policy
from rq_learning.learners.spaces import Spaces
from rq_learning.settings import field_types, require_known

# Each value of `--algorithm`, and its class in this folder.
ALGORITHMS = {
    "q": "tabular.tabular_q:TabularQ",
    "rq": "region.region_q:RegionQ",
    "cq": "region.cluster_q:ClusterQ",
    "cq-plan": "planning.planning_cluster_q:PlanningClusterQ",
    "vqe": "voronoi.voronoi_q:VoronoiQ",
}
DEFAULT_ALGORITHM = "cq-plan"


def learner_class(algorithm: str) -> type[Learner[Any]]:
    """Return the class behind an `--algorithm` name."""
    require_known(algorithm, ALGORITHMS, "algorithm")
    found: type[Learner[Any]] = resolve_name(f"{__package__}.{ALGORITHMS[algorithm]}")
    return found


def create(
    algorithm: str,
    env: gym.Env[Any, Any] | Spaces,
    seed: int | None,
    options: Mapping[str, Any],
    goal: Mapping[int, float] | None = None,
) -> Learner[Any]:
    """Return a new learner. If it takes a goal, the task's `goal` is its default."""
    chosen = learner_class(algorithm)
    known = field_types(chosen.settings_class)  # type: ignore[misc]
    for name in options:
        require_known(name, [*known, "bounds"], "option")
    defaults: dict[str, Any] = {"goal": goal} if "goal" in known else {}
    return chosen(env, seed=seed, **{**defaults, **options})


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


def require_same(
    model: Learner[Any], path: os.PathLike[str], algorithm: str | None, options: Mapping[str, Any]
) -> None:
    """Refuse to resume a saved model under another algorithm or other settings than its own."""
    if algorithm not in (None, model.algorithm):
        raise InputError(f"{path} holds a {model.algorithm} policy, not {algorithm}")
    own = vars(model.settings)
    asked = {name: value for name, value in options.items() if name != "bounds"}
    for name, value in vars(model.settings.from_mapping(own | asked)).items():
        if value != own[name]:
            raise InputError(f"{path} was learned with {name}={own[name]}, not {value}")
