"""Standard messages to arrays and back."""

import array
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float64MultiArray, Header, MultiArrayDimension

from rq_learning.arrays import Floats, Pixels
from rq_learning.safety.fault import Fault
from rq_learning.safety.limits import Limits


def seconds(stamp: Time) -> float:
    return float(stamp.sec + 1e-9 * stamp.nanosec)


def stamp_at(time: float) -> Time:
    whole, rest = divmod(round(time * 1e9), 10**9)
    return Time(sec=whole, nanosec=rest)


def named_values(stamp: Time, names: Sequence[str], **fields: Floats) -> JointState:
    """Return a JointState, the standard message for stamped, named numbers."""
    values: dict[str, Any] = {name: floats(each) for name, each in fields.items()}
    return JointState(header=Header(stamp=stamp), name=list(names), **values)


def pick(message: JointState, field: str, names: Sequence[str]) -> Floats:
    """Return a field's values in the order of `names`; NaN for one that the message lacks."""
    found = dict(zip(message.name, getattr(message, field), strict=False))
    return np.array([found.get(name, math.nan) for name in names])


def floats(values: Floats) -> list[float]:
    """Return Python floats: rclpy silently serialises an int or a float32 as garbage."""
    return [float(value) for value in values]


def image_message(header: Header, pixels: Pixels, encoding: str = "rgb8") -> Image:
    height, width = pixels.shape[:2]
    step = pixels.size // height
    message = Image(header=header, height=height, width=width, encoding=encoding, step=step)
    message.data = array.array("B", pixels.tobytes())  # any other sequence is checked byte by byte
    return message


def fault_message(fault: Fault) -> DiagnosticStatus:
    age = KeyValue(key="age", value=f"{fault.age:.3f}")
    return DiagnosticStatus(level=DiagnosticStatus.ERROR, message=fault.reason, values=[age])


def limits_message(limits: Limits) -> Float64MultiArray:
    message = Float64MultiArray(data=floats(limits.table.ravel()))
    rows, joints = limits.table.shape
    message.layout.dim = [
        MultiArrayDimension(label=", ".join(Limits.ROWS), size=rows, stride=rows * joints),
        MultiArrayDimension(label=limits.column_label, size=joints, stride=joints),
    ]
    return message


def limits_from(message: Float64MultiArray) -> Limits:
    return Limits.from_table(message.data, [dim.label for dim in message.layout.dim])
