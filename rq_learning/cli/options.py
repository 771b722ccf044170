"""Options that several commands share."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import gymnasium as gym

from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.policy_file import check_writable
from rq_learning.scara.task import TRACKING
from rq_learning.settings import parse_assignments

FILE = click.Path(dir_okay=False, path_type=Path)
SEED = click.IntRange(0, 2**32 - 1)

env_options = click.option(
    "--env-set",
    "env_options",
    multiple=True,
    metavar="NAME=VALUE",
    help="An option of the env, such as camera_yaw=1.57. May be repeated.",
)


def env_arguments(
    env_id: str | None, options: tuple[str, ...], model: Learner[Any] | None
) -> dict[str, Any]:
    """Return the arguments of `gymnasium.make`: the command line's, over a saved policy's."""
    saved = model.env_arguments if model else None
    if not saved and (model is None or model.notes.get("task") == TRACKING):  # from a run or a bag
        saved = {"id": TRACKING}
    arguments = dict(saved or {})
    if env_id is None:
        if not saved:
            raise InputError("the policy file does not say which env it is for; give --env")
        if saved["id"] not in gym.registry:  # a file must not name a module to import
            raise InputError(f"{saved['id']} is not registered; give --env MODULE:{saved['id']}")
    else:
        env_id = f"rq_learning/{env_id}" if f"rq_learning/{env_id}" in gym.registry else env_id
        module, _, name = env_id.rpartition(":")
        if module:
            sys.path.append(os.getcwd())
        arguments = (arguments if arguments.get("id") == name else {}) | {"id": env_id}
    return arguments | parse_assignments(options)


def make_env(arguments: dict[str, Any]) -> gym.Env[Any, Any]:
    """Make an env, or say in one line why not."""
    try:
        return gym.make(**arguments)
    except (gym.error.Error, AssertionError, ImportError, TypeError, ValueError) as error:
        raise InputError(f"cannot make {arguments['id']}: {' '.join(str(error).split())}") from None


def check_outputs(*paths: Path | None, keep: Sequence[str | Path | None] = ()) -> None:
    """Refuse, before any work is done, outputs that cannot be written or would overwrite `keep`."""
    for path in filter(None, paths):
        check_writable(path)
    given = [Path(path).expanduser() for path in (*paths, *keep) if path is not None]
    if len({path.resolve() for path in given}) < len(given):
        raise InputError(f"{', '.join(map(str, given))} must be different files")
