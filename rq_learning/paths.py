"""A path as a user types it."""

import errno
import os
from pathlib import Path

from rq_learning.errors import InputError


def state_folder() -> Path:
    """Return where runs keep the files that the user has not named."""
    return user_path(os.environ.get("ROS_HOME") or "~/.ros") / "rq_learning"


def user_path(typed: str | os.PathLike[str]) -> Path:
    """Expand `~`, and refuse a path that can never name a file. It need not exist yet."""
    try:
        path = Path(typed).expanduser()
        path.stat()
    except RuntimeError:
        raise InputError(f"{typed} starts with the home folder of an unknown user") from None
    except ValueError as error:
        raise InputError(f"{typed!r} is not a path: {error}") from None
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise InputError(f"{typed} leads into a loop of symbolic links") from None
        if error.errno != errno.ENOENT:
            raise InputError(f"{typed}: {error.strerror}") from None
    return path
