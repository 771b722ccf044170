"""Silencing what PyBullet's C code prints: a banner as it loads, and pages about its window."""

import contextlib
import ctypes
import os
from collections.abc import Iterator


@contextlib.contextmanager
def quiet(descriptor: int) -> Iterator[None]:
    """Discard what is written to a file descriptor, below Python's own streams."""
    original = os.dup(descriptor)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), descriptor)
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(original, descriptor)
        os.close(original)
