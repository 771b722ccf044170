"""A node's process from start to exit: signals, the executor, and one-line errors."""

import faulthandler
import os
import sys
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from rq_learning.errors import InputError
from rq_learning.graph.plan import LAUNCHER_VARIABLE
from rq_learning.nodes.base import GraphNode
from rq_learning.signals import StopRequest, leave

_POLL = 0.05  # [s]
_HUNG = 8.0  # [s] of ending, after which it shows where; launchers kill it at 10


def run(make_node: Callable[[], GraphNode[Any]]) -> None:
    """Spin a node until a signal comes or its launcher is gone, then let it finish."""
    launcher = os.environ.get(LAUNCHER_VARIABLE)
    with StopRequest() as stop:
        # rclpy's own handlers would shut the context down before the last command is out.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        try:
            node = make_node()
            executor = SingleThreadedExecutor()
            executor.add_node(node)
            try:
                while not stop.requested and launcher in (None, str(os.getppid())):
                    executor.spin_once(timeout_sec=_POLL)
            finally:
                faulthandler.dump_traceback_later(_HUNG)
                node.finish()
                executor.shutdown()
            leave(node.destroy_node)
        except (InputError, OSError) as error:
            sys.exit(f"Error: {error}")
        finally:
            rclpy.shutdown()
