"""The guard's end of a ros2_control controller: a module for each value of `interface`."""

import importlib

from rq_learning.nodes.outputs.base import Output


def output_class(interface: str) -> type[Output]:
    """Return the class that the interface's module names `OUTPUT`."""
    found: type[Output] = importlib.import_module(f"{__name__}.{interface}").OUTPUT
    return found
