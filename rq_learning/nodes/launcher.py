"""Running a graph without `ros2 launch`: one process a node, all ending together."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from rq_learning.graph.plan import Graph, node_environment
from rq_learning.graph.topics import MONITOR_VARIABLE
from rq_learning.nodes.monitor import Monitor
from rq_learning.signals import CLEAN_EXITS, STOP_SIGNALS, StopRequest

_POLL = 0.05  # [s]
_DRAIN_TIME = 0.2  # [s]
_EXIT_TIME = 10.0  # [s] for a node to stop the arm and save


class Outcome(NamedTuple):
    """Whether every node ended cleanly, and how long the steps took [s]."""

    clean: bool
    wall_time: float


def run_graph(
    graph: Graph, make_monitor: Callable[[], Monitor], done: Callable[[], bool]
) -> Outcome:
    """Run until `done`, a signal, or the end of any node."""
    if graph.values["simulated"] and graph.part == "all":
        os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    processes: dict[str, subprocess.Popen[bytes]] = {}
    with StopRequest() as stop:
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        monitor, executor = make_monitor(), SingleThreadedExecutor()
        executor.add_node(monitor)
        try:
            for node in graph.nodes:
                processes[node] = _start(graph, node, monitor.get_name())
            while not (stop.requested or done()):
                executor.spin_once(timeout_sec=_POLL)
                if any(process.poll() is not None for process in processes.values()):
                    break
            if graph.values.get("lock_step") and done():
                # The simulator now stands still, but the bag's copy of the last step may be queued.
                deadline = time.monotonic() + _DRAIN_TIME
                while time.monotonic() < deadline:
                    executor.spin_once(timeout_sec=_POLL)
        finally:
            clean = _stop(processes)
            executor.shutdown()
            monitor.destroy_node()
            rclpy.shutdown()
    return Outcome(clean, monitor.wall_time)


def _start(graph: Graph, node: str, monitor: str) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-m", f"rq_learning.nodes.{node}", "--ros-args"]
    command += ["-r", f"__ns:={graph.namespace}", *graph.parameter_arguments(node)]
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        # Desktop Linux shares the CPU by session, so on a busy machine a session each halves the
        # latency. A node ends with its launcher all the same.
        environment = os.environ | node_environment() | {MONITOR_VARIABLE: monitor}
        return subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, start_new_session=True
        )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _stop(processes: "dict[str, subprocess.Popen[bytes]]") -> bool:
    for process in reversed(processes.values()):  # the guard first
        process.terminate()
        process.send_signal(signal.SIGCONT)
    for node, process in processes.items():
        try:
            process.wait(_EXIT_TIME)
        except subprocess.TimeoutExpired:
            process.kill()
        # Any other failure has printed its own reason.
        if process.wait() < 0 and process.returncode not in CLEAN_EXITS:
            print(f"Error: {node} was ended by signal {-process.returncode}", file=sys.stderr)
    return all(process.returncode in CLEAN_EXITS for process in processes.values())
