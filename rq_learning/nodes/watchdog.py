"""The guard's second process. It stops a forward controller when the guard dies or freezes.

They talk over a socket pair, which works when DDS does not. On each tick the guard sends one byte:
the length of the command that would stop the arm, or 0 until that is known. The watchdog
answers whether its own publisher has found the controller.
"""

import contextlib
import select
import socket
import subprocess
import sys
import time

import rclpy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Float64MultiArray

from rq_learning.signals import StopRequest

_STOP_REPEATS = 10
_REPEAT_PERIOD = 0.02  # [s]
_EXIT_TIME = 2.0  # [s]


class WatchdogLink:
    """Starts the watchdog, and is the guard's end of the socket."""

    def __init__(self, namespace: str, topic: str, timeout: float) -> None:
        self._socket, far_end = socket.socketpair()
        self._socket.setblocking(False)
        with far_end:
            # In a session of its own, it outlives a kill or a Ctrl-Z of the whole job.
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, namespace, topic, str(timeout)],
                stdin=far_end.fileno(),
                start_new_session=True,
            )

    def exchange(self, stop_length: int) -> bool | None:
        """Feed the watchdog, and return its answer; None if there is none since the last call."""
        if self._process.poll() is not None:
            raise ChildProcessError("the watchdog died")
        with contextlib.suppress(BlockingIOError, ConnectionError):
            self._socket.send(bytes([stop_length]))
            if answers := self._socket.recv(4096):
                return bool(answers[-1])
        return None

    def close(self) -> None:
        self._socket.close()
        try:
            self._process.wait(_EXIT_TIME)
        except subprocess.TimeoutExpired:
            self._process.kill()


def watch(namespace: str, topic: str, timeout: float, stop: StopRequest) -> None:
    """Publish zeros whenever the guard falls silent. Return when it is gone."""
    node = rclpy.create_node("watchdog", namespace=namespace, start_parameter_services=False)
    publisher = node.create_publisher(Float64MultiArray, topic, 1)
    guard = socket.socket(fileno=sys.stdin.fileno())
    length, gone = 0, False
    while not gone:
        heard = b""
        try:
            if select.select([guard], [], [], timeout)[0]:
                heard = guard.recv(4096)
                gone = not heard
            if heard:
                length = heard[-1]
                guard.send(bytes([publisher.get_subscription_count() > 0]))
        except ConnectionError:
            gone = True
        gone |= stop.requested
        if length and (gone or not heard):
            for _ in range(_STOP_REPEATS):
                publisher.publish(Float64MultiArray(data=[0.0] * length))
                time.sleep(_REPEAT_PERIOD)
            length = 0


def main() -> None:
    namespace, topic, timeout = sys.argv[1:]
    with StopRequest() as stop:
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        watch(namespace, topic, float(timeout), stop)
        rclpy.shutdown()


if __name__ == "__main__":
    main()
