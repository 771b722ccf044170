"""The learner's side of drawing: it hands copies to the painter, and never waits for it."""

import contextlib
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from typing import Any, NamedTuple

from rclpy.exceptions import InvalidHandle
from rclpy.node import Node
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from rq_learning.arrays import Floats
from rq_learning.graph import topics
from rq_learning.graph.parameters import LearnerSettings
from rq_learning.learners.base import Learner
from rq_learning.learners.controller import Saved
from rq_learning.signals import STOP_SIGNALS
from rq_learning.tracking.task import Task

_PERIOD = 0.1  # [s] between pictures, if the painter keeps up
_POLICY_PERIOD = 1.0  # [s] between copies of the policy
_KEPT_STEPS = 4000  # so that the error curve begins before anyone looked
_EXIT_TIME = 2.0  # [s]
_NICENESS = 4  # with much more, a busy machine would never get to the first picture


class Commission(NamedTuple):
    """What the painter is told once."""

    namespace: str
    settings: LearnerSettings
    markers_topic: str
    panel_topic: str


class News(NamedTuple):
    """What has happened since the painter last answered."""

    task: Task
    urdf: str | None
    heading: str
    steps: list[tuple[float, Floats]]  # the time [s] and the observation
    policy: Saved | None


class PainterLink:
    """A thread starts the painter once something subscribes, and does all the talking to it."""

    def __init__(self, node: Node, settings: LearnerSettings) -> None:
        self.urdf: str | None = None
        self._log = node.get_logger()
        # These publish nothing. They list the topics, and count who listens.
        self._adverts: list[Any] = [
            node.create_publisher(MarkerArray, topics.POLICY_MARKERS, 1),
            node.create_publisher(Image, topics.PANEL, 1),
        ]
        names = (advert.topic_name for advert in self._adverts)
        self._commission = Commission(node.get_namespace(), settings, *names)
        self._steps: deque[tuple[float, Floats]] = deque(maxlen=_KEPT_STEPS)
        self._policies: deque[Saved] = deque(maxlen=1)
        self._latest: tuple[Task, str] | None = None
        self._last_copy, self._watched = -math.inf, False
        self._painter: subprocess.Popen[bytes] | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def note(
        self, task: Task, when: float, observation: Floats, model: Learner[Any] | None, heading: str
    ) -> None:
        """Keep a step. This is all that runs on the control thread."""
        self._steps.append((when, observation))
        self._latest, now = (task, heading), time.monotonic()
        due = now - self._last_copy > _POLICY_PERIOD and not self._policies
        if self._watched and due and model is not None:
            self._last_copy = now
            self._policies.append(model.saved())

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_EXIT_TIME)
        if self._thread.is_alive() and self._painter is not None:
            self._painter.kill()
            self._thread.join()

    def _run(self) -> None:
        # The painter inherits this, so a Ctrl-C cannot land in its imports. It ends with its pipe.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        command = [sys.executable, "-m", f"{__package__}.painter"]
        if not self._wait_for_news():
            return
        with (
            contextlib.suppress(OSError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as painter,
        ):
            self._painter = painter
            own = os.getpriority(os.PRIO_PROCESS, 0)
            os.setpriority(os.PRIO_PROCESS, painter.pid, own + _NICENESS)
            answered = _tell(painter, self._commission)
            while answered and self._wait_for_news():
                answered = _tell(painter, self._news())
        if not self._closing.is_set():
            self._log.warning("The painter has ended; tracking goes on without pictures")

    def _wait_for_news(self) -> bool:
        """Return False if the node ends first."""
        with contextlib.suppress(InvalidHandle):  # a node that fails is destroyed without `close`
            while not self._closing.wait(_PERIOD):
                self._watched = any(advert.get_subscription_count() for advert in self._adverts)
                if self._watched and self._latest is not None:
                    return True
        self._closing.set()
        return False

    def _news(self) -> News:
        assert self._latest is not None
        task, heading = self._latest
        steps = [self._steps.popleft() for _ in range(len(self._steps))]
        return News(
            task, self.urdf, heading, steps, self._policies.pop() if self._policies else None
        )


def _tell(painter: "subprocess.Popen[bytes]", message: Commission | News) -> bool:
    """Return whether the painter has dealt with the message."""
    assert painter.stdin is not None
    assert painter.stdout is not None
    painter.stdin.write(pickle.dumps(message))
    painter.stdin.flush()
    return bool(painter.stdout.read(1))
