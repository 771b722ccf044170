"""Finished runs on disk, each filed under its function, its arguments and the code that ran."""

import contextlib
import hashlib
import inspect
import json
import secrets
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

from rq_learning.share import share_path

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("numpy", "scipy", "gymnasium", "pybullet", "stable_baselines3", "torch")


def code_digest() -> str:
    """Return a hash of the package and the robot as they are on disk, and of library versions."""
    digest = hashlib.sha256(Path(share_path("urdf/scara.urdf")).read_bytes())
    for path in sorted(_PACKAGE.rglob("[!.]*.py")):
        digest.update(path.relative_to(_PACKAGE).as_posix().encode() + b"\0" + path.read_bytes())
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            digest.update(f"{library} {metadata.version(library)}".encode())
    return digest.hexdigest()


# A process goes on running the code that it imported, whatever happens to the files later.
LOADED_CODE = code_digest()


def running_code() -> str | None:
    """Return the digest of this process's code, or None if its files have changed under it."""
    return LOADED_CODE if code_digest() == LOADED_CODE else None


def run_name(function: Callable[..., Any], arguments: str) -> str:
    """Return the file name for a run of a module-level function on JSON `arguments`."""
    if not inspect.isfunction(function) or "<" in function.__qualname__:
        raise TypeError(f"{function} may hide arguments; a sweep needs a module-level function")
    source = Path(inspect.getfile(inspect.unwrap(function))).read_text(encoding="utf-8")
    identity = json.dumps([LOADED_CODE, source, function.__module__, arguments])
    return f"{function.__qualname__}-{hashlib.sha256(identity.encode()).hexdigest()[:32]}.json"


def keep(path: Path, result: str) -> None:
    """Write a JSON result atomically."""
    draft = path.with_suffix(f".{secrets.token_hex(4)}.tmp")
    try:
        draft.write_text(result, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def recall(paths: list[Path]) -> dict[Path, Any]:
    """Return the results that are there and whole; the rest must be run again."""
    results = {}
    for path in paths:
        with contextlib.suppress(FileNotFoundError, ValueError):
            results[path] = json.loads(path.read_bytes())
    return results
