"""The policy file: a NumPy archive of plain arrays and one JSON header. It never holds pickle."""

import contextlib
import json
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from rq_learning.arrays import NamedArrays
from rq_learning.errors import InputError
from rq_learning.paths import user_path

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 4 << 30

# What zipfile, zlib, json and numpy raise for a corrupt archive.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def check_writable(path: Path) -> None:
    """Refuse, before any work is spent, a path that cannot be written."""
    folder = path.resolve().parent
    if path.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"cannot write {path}: it must be a file in an existing, writable folder")


def write_policy(path: str | os.PathLike[str], header: dict[str, Any], arrays: NamedArrays) -> None:
    """Replace `path` atomically: a kill or a full disk leaves the previous file whole."""
    try:
        text = json.dumps({"format_version": FORMAT_VERSION, **header})
    except (TypeError, ValueError) as error:
        raise InputError(f"notes must be JSON values: {error}") from None
    entries: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    with _replacing(user_path(path)) as file:
        np.savez(file, **entries)


def copy_policy(source: Path, path: Path) -> None:
    """Copy a policy file byte for byte, as atomically as `write_policy` writes one."""
    with source.open("rb") as original, _replacing(path) as file:
        shutil.copyfileobj(original, file)


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    target = path.resolve()  # write through a symbolic link, not over it
    draft = target.with_name(f".{target.name[:32]}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, f"cannot save the policy: {error.strerror}", str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def read_policy(path: str | os.PathLike[str]) -> tuple[dict[str, Any], NamedArrays]:
    """Return the header and the arrays, checked against the archive's checksums."""
    with user_path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB")
                if archive.testzip() is not None:
                    raise ValueError("bad checksum")
            file.seek(0)
            arrays = dict(np.load(file, allow_pickle=False))
            header = json.loads(arrays.pop("header").tobytes())
            version = header["format_version"]
        except _DAMAGE as error:
            raise InputError(f"{path} is damaged or not a policy file ({error})") from error
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has policy format {version}, and this rq_learning reads formats "
            f"1 to {FORMAT_VERSION}; upgrade rq_learning"
        )
    return header, arrays
