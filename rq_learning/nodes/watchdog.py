"""The guard's second process, and a second way for each stop to reach a forward controller.

They talk over a socket pair, which works when DDS does not. On each tick the guard names the
controller, and adds the serialised message that would stop the arm unless that is to stand. The
watchdog answers with the same name once that controller is sure to hear it.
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
from rcl_interfaces.srv import ListParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.signals import SignalHandlerOptions

from rq_learning.nodes.outputs import output_class
from rq_learning.nodes.outputs.base import STOP_BURST
from rq_learning.nodes.questions import Question
from rq_learning.signals import StopRequest, leave

_REPEAT_PERIOD = 0.02  # [s]
_EXIT_TIME = 2.0  # [s]
_UNHEARD = b"-"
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

    def feed(self, controller: str, stop_message: Any) -> None:
        """Arm the watchdog with the stop; None says that the arm is to stand."""
        stop = b"" if stop_message is None else serialize_message(stop_message)
        with contextlib.suppress(BlockingIOError, ConnectionError):
            self._socket.send(controller.encode() + b"\0" + stop)

    def reaches(self, controller: str) -> bool | None:
        """Tell whether the controller hears it; None if it has been silent since last asked."""
        if self._process.poll() is not None:
            raise ChildProcessError("the watchdog died")
        answer = None
        with contextlib.suppress(BlockingIOError, ConnectionError):
            while packet := self._socket.recv(_PACKET):
                answer = packet == controller.encode()
        return answer

    def close(self) -> None:
        self._socket.close()
        try:
            self._process.wait(_EXIT_TIME)
        except subprocess.TimeoutExpired:
            self._process.kill()


class Handshake:
    """Finds out whether a controller has discovered our publisher.

    That we see its subscription says nothing of the other direction, which can take seconds
    longer. DDS announces a process's writers in order, so a controller that answers a client made
    after the publisher knows the publisher too.
    """

    def __init__(self, node: Node, publisher: Any) -> None:
        self._node, self._publisher = node, publisher
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._controller, self._answered = b"", False
        self._question: Question | None = None

    def done(self, controller: bytes, now: float) -> bool:
        """Go on asking the controller, which `ControllerLink.identity` names."""
        if controller != self._controller:
            if self._question is not None:
                self._question.close()
            name = controller.decode().partition(" ")[2]
            self._controller, self._answered, self._question = controller, not name, None
            if name:
                service = f"{name}/list_parameters"
                self._question = Question(self._node, ListParameters, service, self._on_answer)
        if self._question is not None and not self._answered:
            self._question.ask(ListParameters.Request(), now)
            self._executor.spin_once(timeout_sec=0)
        return self._answered and self._publisher.get_subscription_count() > 0

    def _on_answer(self, _: Any) -> None:
        self._answered = True


def watch(publisher: Any, handshake: Handshake, timeout: float, stop: StopRequest) -> None:
    """Repeat the stop when a moving arm is to stand, or its guard is silent. End with the guard."""
    guard = socket.socket(fileno=sys.stdin.fileno())
    armed, gone, stop_message = False, False, b""
    heard_at = stopping_until = -math.inf
    while not gone or time.monotonic() < stopping_until:
        packet, offered = None, b""
        if select.select([] if gone else [guard], [], [], _REPEAT_PERIOD)[0]:
            packet = b""
            with contextlib.suppress(ConnectionError):
                packet = guard.recv(_PACKET)
                controller, _, offered = packet.partition(b"\0")
                heard = packet and handshake.done(controller, time.monotonic())
                guard.send(controller if heard else _UNHEARD)
        now, gone = time.monotonic(), gone or packet == b"" or stop.requested
        if offered and not gone:
            armed, stop_message, heard_at, stopping_until = True, offered, now, -math.inf
        elif armed and (gone or packet or now - heard_at > timeout):
            armed, stopping_until = False, now + STOP_BURST
        if now < stopping_until:
            publisher.publish(deserialize_message(stop_message, publisher.msg_type))


def main() -> None:
    namespace, interface, topic, timeout = sys.argv[1:]
    with StopRequest() as stop:
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node("watchdog", namespace=namespace, start_parameter_services=False)
        publisher = node.create_publisher(output_class(interface).message_type, topic, 1)
        watch(publisher, Handshake(node, publisher), float(timeout), stop)
        leave(node.destroy_node)
        rclpy.shutdown()


if __name__ == "__main__":
    main()
