"""Recorded paths in the format of the TUM RGB-D benchmark."""

from collections.abc import Sequence

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.paths import user_path


def read_tum(path: str, motions: Sequence[str]) -> tuple[Floats, Floats, Floats]:
    """Return the times from 0 [s], positions [m] and quaternions of `time x y z qx qy qz qw`.

    `motions` are the names that the user may have meant instead.
    """
    file = user_path(path)
    try:
        lines = map(str.split, file.read_text(encoding="utf-8").splitlines())
        table = np.array([each for each in lines if each and each[0][0] != "#"], np.float64)
    except OSError as error:
        raise InputError(
            f"motion must be one of {', '.join(motions)}, or a file; {path}: {error.strerror}"
        ) from None
    except ValueError:
        table = np.empty(0)
    whole = table.shape[1:] == (8,) and len(table) > 1 and np.isfinite(table).all()
    if not (whole and (np.diff(table[:, 0]) > 0).all()):
        raise InputError(f"{path} needs two or more lines `time x y z qx qy qz qw`, in time order")
    return table[:, 0] - table[0, 0], table[:, 1:4], table[:, 4:]
