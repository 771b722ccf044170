"""The error that stands for a user's mistake, as opposed to a bug."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause; commands print it and exit."""


def how_to_install(error: ModuleNotFoundError) -> str:
    """colcon installs no dependencies, and a bare `pip install` may replace the system's numpy."""
    return f"{error}; install it with the pip command in rq_learning's docs/install.md"
