"""The guard's second process, and a second way for each stop to reach a forward controller.

They talk over a socket pair, which works when DDS does not. On each tick the guard sends the
serialised message that would stop the arm, or `_STANDING` while the arm is not to move. The
watchdog answers whether its own publisher has found a listener.
"""

import contextlib
import math
import select
import socket
import subprocess
import sys
import time
from typing import Any

import rclpy
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.signals import SignalHandlerOptions

from rq_learning.nodes.outputs import output_class
from rq_learning.nodes.outputs.base import STOP_BURST
from rq_learning.signals import StopRequest

_REPEAT_PERIOD = 0.02  # [s]
_EXIT_TIME = 2.0  # [s]
_STANDING = b"-"
_PACKET = 1 << 16  # [bytes]


class WatchdogLink:
    """Starts the watchdog, and is the guard's end of the socket."""

    def __init__(self, namespace: str, interface: str, topic: str, timeout: float) -> None:
        self._socket, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._socket.setblocking(False)
        with far_end:
            # In a session of its own, it outlives a kill or a Ctrl-Z of the whole job.
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, namespace, interface, topic, str(timeout)],
                stdin=far_end.fileno(),
                start_new_session=True,
            )

    def feed(self, stop_message: Any) -> None:
        """Arm the watchdog with the stop; None says that the arm is to stand."""
        with contextlib.suppress(BlockingIOError, ConnectionError):
            self._socket.send(
                _STANDING if stop_message is None else serialize_message(stop_message)
            )

    def answer(self) -> bool | None:
        """Return whether it can reach a listener; None if it has been silent since last asked."""
        if self._process.poll() is not None:
            raise ChildProcessError("the watchdog died")
        answer = None
        with contextlib.suppress(BlockingIOError, ConnectionError):
            while packet := self._socket.recv(_PACKET):
                answer = bool(packet[0])
        return answer

    def close(self) -> None:
        self._socket.close()
        try:
            self._process.wait(_EXIT_TIME)
        except subprocess.TimeoutExpired:
            self._process.kill()


def watch(publisher: Any, timeout: float, stop: StopRequest) -> None:
    """Repeat the stop when a moving arm is to stand, or its guard is silent. End with the guard."""
    guard = socket.socket(fileno=sys.stdin.fileno())
    armed, gone, stop_message = False, False, b""
    heard_at = stopping_until = -math.inf
    while not gone or time.monotonic() < stopping_until:
        packet = None
        if select.select([] if gone else [guard], [], [], _REPEAT_PERIOD)[0]:
            packet = b""
            with contextlib.suppress(ConnectionError):
                packet = guard.recv(_PACKET)
                guard.send(bytes([publisher.get_subscription_count() > 0]))
        now, gone = time.monotonic(), gone or packet == b"" or stop.requested
        if packet and packet != _STANDING and not gone:
            armed, stop_message, heard_at, stopping_until = True, packet, now, -math.inf
        elif armed and (gone or packet or now - heard_at > timeout):
            armed, stopping_until = False, now + STOP_BURST
        if now < stopping_until:
            publisher.publish(deserialize_message(stop_message, publisher.msg_type))


def main() -> None:
    namespace, interface, topic, timeout = sys.argv[1:]
    with StopRequest() as stop:
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node("watchdog", namespace=namespace, start_parameter_services=False)
        watch(
            node.create_publisher(output_class(interface).message_type, topic, 1),
            float(timeout),
            stop,
        )
        rclpy.shutdown()


if __name__ == "__main__":
    main()
