"""Reading learning steps from a rosbag2 bag of features and commands."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.learners.base import Step
from rq_learning.scara.cadence import Cadence
from rq_learning.scara.limits import Limits, LimitSettings
from rq_learning.scara.rig import CONTROL_PERIOD
from rq_learning.scara.task import FEATURES, feature_reward

_JOINT_STATE, _ARRAY = "sensor_msgs/msg/JointState", "std_msgs/msg/Float64MultiArray"
_FEATURES, _LIMITS = "/tracking/features", "/tracking/limits"
# In order of preference: the learner's are always of our two joints, in order.
_COMMANDS = ("/tracking/joint_velocities", "/commands")


class BagSteps:
    """The steps in a bag, cut as the learner node cuts them. Reading fails before any is given."""

    def __init__(self, path: Path, namespace: str = "", period: float = CONTROL_PERIOD) -> None:
        self._path, self._period = path, period
        self._namespace = f"/{namespace.strip('/')}/".replace("//", "/")
        self.limits = LimitSettings().limits([None, None])
        self._events: list[tuple[float, bool, Floats]] = []  # time, is a command, values
        path.stat()
        try:
            with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
                self._read(reader)
        except InputError:
            raise
        except Exception as error:  # a cut-off bag fails deep in whichever storage library reads it
            reason = " ".join(str(error).split())
            raise InputError(f"{path} is truncated, damaged or not a bag ({reason})") from error
        self._events.sort(key=lambda event: event[:2])  # a command follows the features it answers

    def __iter__(self) -> Iterator[Step | None]:
        """Yield each step, and None wherever the next does not follow from the last."""
        cadence, command = Cadence(self._period), np.full(2, math.nan)
        before, moved, last = np.full(4, math.nan), np.zeros(2), self._events[0][0]
        step_angle = self.limits.velocity.max() * self._period
        for time, is_command, values in self._events:
            if time > last:
                moved, last = moved + (time - last) * command, time
            if is_command:
                command = values
            elif (length := cadence.step_length(time)) is not None:
                # The learner commands exact zeros only while it holds or waits for the target.
                usable = np.isfinite([length, *before, *values, *moved]).all() and moved.any()
                action = (moved / length).clip(-self.limits.velocity, self.limits.velocity)
                reward = feature_reward(before, values, step_angle)
                yield Step(before, action, reward, values) if usable else None
                before, moved = values, np.zeros(2)

    def _read(self, reader: AnyReader) -> None:
        features = self._topic(reader, [_FEATURES], [_JOINT_STATE])
        commands = self._topic(reader, _COMMANDS, [_JOINT_STATE, _ARRAY])
        limits = features.removesuffix(_FEATURES) + _LIMITS
        wanted = [each for each in reader.connections if each.topic in (features, commands, limits)]
        for connection, time, data in reader.messages(wanted):
            message: Any = reader.deserialize(data, connection.msgtype)
            if connection.topic == limits:
                self.limits = Limits(*np.reshape(message.data, (4, 2)))
            elif connection.topic == features:
                self._events.append((time / 1e9, False, _features(message, features)))
            else:
                self._events.append((time / 1e9, True, _command(message, commands)))
        if len(self._events) < sum(each.msgcount for each in wanted if each.topic != limits):
            raise EOFError("it holds fewer messages than its index says")

    def _topic(self, reader: AnyReader, endings: Any, types: list[str]) -> str:
        present = {each.topic: each.msgtype for each in reader.connections if each.msgcount}
        for ending in endings:
            found = [
                topic
                for topic, kind in present.items()
                if topic.endswith(ending) and topic.startswith(self._namespace) and kind in types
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
