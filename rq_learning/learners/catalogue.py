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
    hints: Mapping[str, Any] = {},
) -> Learner[Any]:
    """Return a new learner. Those of the task's `hints` that it has a setting for are defaults."""
    chosen = learner_class(algorithm)
    for name in options:
        require_known(name, [*field_types(chosen.settings_class), "bounds"], "option")  # type: ignore[misc]
    return chosen(env, seed=seed, **{**_understood(algorithm, hints), **options})


def load(
    path: str | os.PathLike[str],
    env: gym.Env[Any, Any] | Spaces | None = None,
    hints: Mapping[str, Any] = {},
) -> Learner[Any]:
    """Open a policy file. `env` is where it goes on learning; see the learner's `set_env`.

    `hints` give settings that the file is too old to hold, such as `positions`.
    """
    header, arrays = read_policy(path)
    try:
        if header["settings"].get("goal"):
            header["settings"] = _understood(header["algorithm"], hints) | header["settings"]
        model = learner_class(header["algorithm"]).from_saved(header, arrays)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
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


def _understood(algorithm: str, hints: Mapping[str, Any]) -> dict[str, Any]:
    known = field_types(learner_class(algorithm).settings_class)  # type: ignore[misc]
    return {name: value for name, value in hints.items() if name in known}
