"""Reading learning steps from a rosbag2 bag of features and commands."""

import json
import math
import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.learners.controller import Step
from rq_learning.robot.scara import JOINTS, scara_axes
from rq_learning.runs.bag_files import opened_bag
from rq_learning.runs.bag_format import RECORDED
from rq_learning.safety.fault import Fault
from rq_learning.safety.limits import Limits, LimitSettings
from rq_learning.safety.unwrapper import Unwrapper
from rq_learning.tracking.cadence import Cadence
from rq_learning.tracking.settings import Period
from rq_learning.tracking.task import EVERY_FRAME, UNNAMED, Task
from rq_learning.vision.features import View

_JOINT_STATE, _ARRAY = "sensor_msgs/msg/JointState", "std_msgs/msg/Float64MultiArray"
_FEATURES, _LIMITS, _TASK = "/tracking/features", "/tracking/limits", "/tracking/task"
_FAULTS = "/tracking/faults"
# In order of preference: the learner's are always of our joints, in order.
_COMMANDS = ("/tracking/joint_velocities", "/commands")


@dataclass(frozen=True)
class _Recording(View, Period):
    """What the user can say of a bag that does not hold its task."""


class BagSteps:
    """The steps in a bag, cut as the learner node cuts them. Reading fails before any is given."""

    def __init__(self, path: Path, namespace: str = "", stated: Mapping[str, Any] = {}) -> None:
        self._path, self._stated = path, stated
        self._recording = _Recording.from_mapping(stated)
        self._types = get_typestore(Stores.ROS2_HUMBLE)
        self._namespace = f"/{namespace.strip('/')}/".replace("//", "/")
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
        # A command follows the features that it answers.
        self._events.sort(key=operator.itemgetter(0, 1))

    def paced(self, any_pace: bool) -> Task:
        """Return the task. Where the run took every frame, the papers' learners take their own."""
        every_frame = self.task.period == EVERY_FRAME
        return (
            replace(self.task, period=self._recording.step_period(any_pace))
            if every_frame
            else self.task
        )

    def steps(self, any_pace: bool) -> Iterator[Step | None]:
        """Yield each step, and None wherever the next does not follow from the last."""
        task, unwrapper = self.paced(any_pace), Unwrapper()
        cadence, command = Cadence(task.period, any_pace), np.full(len(task.axes), math.nan)
        before, moved = np.full(len(task.names), math.nan), np.zeros(len(task.axes))
        last, top = self._events[0][0], task.limits.velocity
        for time, is_command, values in self._events:
            if time > last:
                moved, last = moved + (time - last) * command, time
            if is_command:
                command = values
            elif (length := cadence.step_length(time)) is not None:
                features, readings = task.split(values)
                if np.isfinite(readings).all():
                    values = task.joined(features, unwrapper.positions(readings, task.limits))
                # The learner commands exact zeros only while it holds or waits for the target.
                usable = np.isfinite([length, *before, *values, *moved]).all() and moved.any()
                # A live sensor never repeats itself exactly while the arm moves.
                live = all(part.any() for part in task.split(values - before))
                sound = live and not any(start <= time <= end for start, end in self._faulty)
                action, reward = (moved / length).clip(-top, top), task.reward(before, values)
                yield (
                    Step(before, action, reward, values, duration=length)
                    if usable and sound
                    else None
                )
                before, moved = values, np.zeros(len(task.axes))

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
        self.task = task = self._task(readers, arm, commands)
        for time, message in self._messages(readers, arm + _FAULTS):
            self._faulty.append((time - Fault.from_status(message).age, time))
        for time, message in self._messages(readers, features):
            self._events.append((time, False, _observation(message, features, task)))
        for time, message in self._messages(readers, commands):
            self._events.append((time, True, _command(message, commands, task)))

    def _task(self, readers: list[Reader], arm: str, commands: str) -> Task:
        """Return the recorded task; without one, piece it together from the other topics."""
        for _, message in reversed(list(self._messages(readers, arm + _TASK))):
            task = Task.from_description(json.loads(message.data))
            for name, held in (("period", task.period), ("half_view", task.features[0].scale)):
                if name in self._stated and held not in (
                    EVERY_FRAME,
                    getattr(self._recording, name),
                ):
                    given = self._stated[name]
                    raise InputError(f"{self._path} was recorded with {name} {held:g}, not {given}")
            return task
        axes = LimitSettings().limits(JOINTS, scara_axes()).axes
        for _, message in self._messages(readers, arm + _LIMITS):
            axes = Limits.from_table(message.data, [dim.label for dim in message.layout.dim]).axes
        _, first = next(self._messages(readers, commands))
        names = getattr(first, "name", ())
        names = names if len(names) == len(axes) else [UNNAMED] * len(axes)
        named = (axis._replace(name=name) for axis, name in zip(axes, names, strict=True))
        return Task(self._recording.features, tuple(named), self._recording.step_period(True))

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


def _observation(message: Any, topic: str, task: Task) -> Floats:
    found = dict(zip(message.name, message.position, strict=False))
    if not set(task.names) <= set(found):
        raise InputError(f"{topic} must have positions named {task.names}, not {list(found)}")
    return np.array([found[name] for name in task.names])


def _command(message: Any, topic: str, task: Task) -> Floats:
    values = np.array(message.velocity if hasattr(message, "velocity") else message.data)
    if len(values) != len(task.axes):
        raise InputError(f"{topic} must hold {len(task.axes)} joint velocities, not {len(values)}")
    if (names := tuple(getattr(message, "name", ()))) and names != task.joints:
        raise InputError(f"{topic} changes its joints from {task.joints} to {names}")
    return values
