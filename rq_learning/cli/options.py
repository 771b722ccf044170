"""Options that several commands share."""

import os
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import gymnasium as gym

from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.policy_file import check_writable
from rq_learning.paths import user_path
from rq_learning.settings import parse_assignments
from rq_learning.tracking.task import TRACKING


class _UserPath(click.Path):
    """A shell leaves `~` alone in `--policy=~/arm.npz`, and inside quotes."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(user_path(value), param, ctx)


FILE = _UserPath(dir_okay=False, path_type=Path)
EXISTING_FILE = _UserPath(exists=True, dir_okay=False, path_type=Path)
FOLDER = _UserPath(file_okay=False, path_type=Path)
FILE_OR_FOLDER = _UserPath(path_type=Path)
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
    given = [user_path(path) for path in (*paths, *keep) if path is not None]
    if len({_identity(path) for path in given}) < len(given):
        raise InputError(f"{', '.join(map(str, given))} must be different files")
    for path in filter(None, paths):
        if path.is_file() and zipfile.is_zipfile(path):
            raise InputError(f"{path} holds a policy or another archive; name another file")


def _identity(path: Path) -> object:
    """Return the same for two names of one file, hard links included."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
