"""Reading learning steps from a rosbag2 bag of features and commands."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.experiments.bag_files import opened_bag
from rq_learning.experiments.bag_format import RECORDED
from rq_learning.learners.base import Step
from rq_learning.safety.fault import Fault
from rq_learning.safety.limits import Limits, LimitSettings
from rq_learning.safety.unwrapper import Unwrapper
from rq_learning.scara.cadence import Cadence
from rq_learning.scara.description import JOINTS, scara_axes
from rq_learning.scara.task import FEATURES, feature_reward

_JOINT_STATE, _ARRAY = "sensor_msgs/msg/JointState", "std_msgs/msg/Float64MultiArray"
_FEATURES, _LIMITS, _SETTINGS = "/tracking/features", "/tracking/limits", "/tracking/settings"
_FAULTS = "/tracking/faults"
# In order of preference: the learner's are always of our two joints, in order.
_COMMANDS = ("/tracking/joint_velocities", "/commands")


class BagSteps:
    """The steps in a bag, cut as the learner node cuts them. Reading fails before any is given."""

    def __init__(self, path: Path, namespace: str = "") -> None:
        self._path = path
        self._types = get_typestore(Stores.ROS2_HUMBLE)
        self.joints: tuple[str, ...] | None = None
        self.settings: dict[str, Any] = {}  # the run's, if its recorder noted them
        self._namespace = f"/{namespace.strip('/')}/".replace("//", "/")
        self.limits = LimitSettings().limits(JOINTS, scara_axes())
        self._events: list[tuple[float, bool, Floats]] = []  # time, is a command, values
        self._faulty: list[tuple[float, float]] = []  # from, to [s]
        path.stat()
        try:
            with opened_bag(path) as readers:
                self._read(readers)
        except InputError:
            raise
        except Exception as error:  # a cut-off bag fails deep in whichever storage library reads it
            reason = " ".join(str(error).split())
            raise InputError(f"{path} is truncated, damaged or not a bag ({reason})") from error
        self._events.sort(key=lambda event: event[:2])  # a command follows the features it answers

    def steps(self, period: float) -> Iterator[Step | None]:
        """Yield each step, and None wherever the next does not follow from the last."""
        cadence, command = Cadence(period), np.full(2, math.nan)
        before, moved, last = np.full(4, math.nan), np.zeros(2), self._events[0][0]
        unwrapper = Unwrapper()
        step_angle = self.limits.velocity.max() * period
        for time, is_command, values in self._events:
            if time > last:
                moved, last = moved + (time - last) * command, time
            if is_command:
                command = values
            elif (length := cadence.step_length(time)) is not None:
                if np.isfinite(values[2:]).all():
                    values = np.append(values[:2], unwrapper.positions(values[2:], self.limits))
                # The learner commands exact zeros only while it holds or waits for the target.
                usable = np.isfinite([length, *before, *values, *moved]).all() and moved.any()
                # A live sensor never repeats itself exactly while the arm moves.
                live = all((part != 0).any() for part in np.split(values - before, [2]))
                sound = live and not any(start <= time <= end for start, end in self._faulty)
                action = (moved / length).clip(-self.limits.velocity, self.limits.velocity)
                reward = feature_reward(before, values, step_angle)
                yield Step(before, action, reward, values) if usable and sound else None
                before, moved = values, np.zeros(2)

    def _read(self, readers: list[Reader]) -> None:
        present = {
            each.topic: each.msgtype
            for reader in readers
            for each in reader.connections
            if each.msgcount
        }
        features = self._topic(present, [_FEATURES], [_JOINT_STATE])
        commands = self._topic(present, _COMMANDS, [_JOINT_STATE, _ARRAY])
        arm = features.removesuffix(_FEATURES)
        for _, message in self._messages(readers, arm + _LIMITS):
            self.limits = Limits.from_table(message.data, [dim.label for dim in message.layout.dim])
        for _, message in self._messages(readers, arm + _SETTINGS):
            self.settings = dict(json.loads(message.data))
        for time, message in self._messages(readers, arm + _FAULTS):
            self._faulty.append((time - Fault.from_status(message).age, time))
        for time, message in self._messages(readers, features):
            self._events.append((time, False, _features(message, features)))
        for time, message in self._messages(readers, commands):
            self._events.append((time, True, _command(message, commands)))
            joints = tuple(getattr(message, "name", ())) or None
            if self.joints not in (None, joints):
                raise InputError(f"{commands} changes its joints from {self.joints} to {joints}")
            self.joints = joints

    def _messages(self, readers: list[Reader], topic: str) -> Iterator[tuple[float, Any]]:
        """Yield one topic's times [s] and messages: without an index, only those are in order."""
        for reader in readers:
            wanted = [each for each in reader.connections if each.topic == topic]
            missing = sum(each.msgcount for each in wanted)
            for connection, time, data in reader.messages(wanted) if wanted else ():
                missing -= 1
                yield time / 1e9, self._types.deserialize_cdr(data, connection.msgtype)
            if missing > 0:
                raise EOFError("it holds fewer messages than its index says")

    def _topic(self, present: dict[str, str], endings: Any, types: list[str]) -> str:
        namespaces = (self._namespace, RECORDED + self._namespace)
        for ending in endings:
            found = [
                topic
                for topic, kind in present.items()
                if topic.endswith(ending) and topic.startswith(namespaces) and kind in types
            ]
            if len(found) > 1:
                raise InputError(f"{self._path} has several arms, {found}; choose a --namespace")
            if found:
                return found[0]
        raise InputError(
            f"{self._path} has no messages on a topic that ends in {' or '.join(endings)}; "
            f"it has {sorted(present)}"
        )


def _features(message: Any, topic: str) -> Floats:
    found = dict(zip(message.name, message.position, strict=False))
    if not set(FEATURES) <= set(found):
        raise InputError(f"{topic} must have positions named {FEATURES}, not {list(found)}")
    return np.array([found[name] for name in FEATURES])


def _command(message: Any, topic: str) -> Floats:
    values = np.array(message.velocity if hasattr(message, "velocity") else message.data)
    if values.shape != (2,):
        raise InputError(f"{topic} must hold two joint velocities, not {len(values)}")
    return values
