"""The error that stands for a user's mistake, as opposed to a bug."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause; commands print it and exit."""
