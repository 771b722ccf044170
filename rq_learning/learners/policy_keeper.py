"""Who may write a policy file. Every command and node that saves a policy does it through here."""

import hashlib
import socket
import stat
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rq_learning.arrays import NamedArrays
from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.catalogue import load
from rq_learning.learners.policy_file import copy_policy, write_policy

REAL_ARM = "real_arm"  # the note that marks a policy as learned on one
_LONGEST_STEM = 200  # leaves room for a label and a time in a file name


class PolicyKeeper:
    """One run's hold on a policy file.

    The run replaces the file only if no other run holds it, nobody else has changed it, it is
    not read-only, and it is not a real arm's while this run is none. Otherwise the run saves beside
    it, so that neither policy is lost. Before the file is first replaced, it is copied as found.
    """

    def __init__(self, path: Path, real_arm: bool) -> None:
        self.path = self._named = path
        self.diversion: str | None = None  # why `path` is no longer the file that was named
        self.as_found: Path | None = None  # the copy of the file, once it has been replaced
        self._real_arm = real_arm
        self._lock: socket.socket | None = None
        self._known_version = _version(path)
        self._needs_copy = False

    def open(self, hints: Mapping[str, Any] = {}) -> Learner[Any]:
        """Return the policy in the file."""
        model = load(self.path, hints=hints)
        self._needs_copy = model.num_timesteps > 0
        if model.notes.get(REAL_ARM) and not self._real_arm:
            self._divert("was learned on a real arm")
        elif not self.path.stat().st_mode & stat.S_IWUSR:
            self._divert("is read-only")
        return model

    def claim(self, required: bool = True) -> None:
        """Keep other runs from saving to the file, until `release` or the end of this process."""
        if self._lock is not None or self.diversion:
            return
        lock = socket.socket(socket.AF_UNIX)
        try:
            # A name in Linux's abstract namespace is a lock that leaves no file behind.
            lock.bind(b"\0rq_learning" + hashlib.sha256(bytes(self.path.resolve())).digest())
        except OSError:
            lock.close()
            if required:
                raise InputError(
                    f"another run is saving to {self.path}; name another file"
                ) from None
            self._divert("belongs to another run")
        else:
            self._lock = lock

    def release(self) -> None:
        """Give up the claim."""
        if self._lock is not None:
            self._lock.close()
            self._lock = None

    def save(self, header: dict[str, Any], arrays: NamedArrays) -> Path:
        """Write what `Learner.saved` gave, and return where it went."""
        self.claim(required=False)
        if _version(self.path) not in (None, self._known_version):
            self._divert("was changed by something else during this run")
        if self._needs_copy and self.path.exists():
            copy_policy(self.path, copy := self._beside("before-run"))
            self.as_found = copy
        self._needs_copy = False
        self._write(self.path, header, arrays)
        self._known_version = _version(self.path)
        return self.path

    def save_beside(self, label: str, header: dict[str, Any], arrays: NamedArrays) -> Path:
        """Write a policy to a new file, NAME-label-TIME, and return it."""
        path = self._beside(label)
        self._write(path, header, arrays)
        return path

    def _write(self, path: Path, header: dict[str, Any], arrays: NamedArrays) -> None:
        notes = {name: note for name, note in header["notes"].items() if name != REAL_ARM}
        if self._real_arm:
            notes[REAL_ARM] = True
        write_policy(path, header | {"notes": notes}, arrays)

    def _divert(self, reason: str) -> None:
        self.release()
        self.path, self._needs_copy = self._beside("continued"), False
        self.diversion = (
            f"{self._named} {reason}, so this run will not save over it; "
            f"its own file is {self.path}"
        )

    def _beside(self, label: str) -> Path:
        return self._named.with_name(
            f"{self._named.stem[:_LONGEST_STEM]}-{label}-{timestamp()}.npz"
        )


def timestamp() -> str:
    """Return the time, for a file name that no other has."""
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() // 1000 % 10**6:06d}"


def _version(path: Path) -> tuple[int, int, int] | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
