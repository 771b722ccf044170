"""Building rviz markers that rviz accepts."""

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Point, Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from rq_learning.arrays import Floats

Colour = tuple[float, float, float, float]

_FEWEST_POINTS = {Marker.LINE_LIST: 2, Marker.LINE_STRIP: 2}


def marker(
    frame: str, name: str, kind: int, size: float, colour: Colour, points: ArrayLike, text: str = ""
) -> Marker:
    """Return the one marker called `name`; with too few finite `points`, one that deletes it."""
    message = Marker(ns=name, type=kind, frame_locked=True, text=text)
    message.header.frame_id = frame  # the stamp stays zero, which means the latest transform
    message.pose.orientation.w = 1.0
    message.scale = Vector3(x=size, y=size, z=size)
    if kind == Marker.TEXT_VIEW_FACING:
        message.scale.x = size / 3  # the width of a space
    message.color = ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=colour[3])
    rows = np.asarray(points, dtype=np.float64).reshape(-1, 3)
    if len(rows) < _FEWEST_POINTS.get(kind, 1) or not np.isfinite(rows).all():
        message.action = Marker.DELETE
        return message
    corners = [Point(x=x, y=y, z=z) for x, y, z in rows.tolist()]
    if kind in (Marker.SPHERE, Marker.TEXT_VIEW_FACING):
        message.pose.position = corners[0]
    else:
        message.points = corners
    return message


def painted(
    frame: str, name: str, kind: int, size: float, colours: Floats, parts: Sequence[Floats]
) -> Marker:
    """Return one marker whose `parts` each have a row of `colours`, which rviz does not shade."""
    parts = [part.reshape(-1, 3) for part in parts]
    points = np.concatenate([np.empty((0, 3)), *parts])
    message = marker(frame, name, kind, size, (1.0, 1.0, 1.0, 1.0), points)
    if message.action == Marker.ADD:
        shades = [ColorRGBA(r=r, g=g, b=b, a=a) for r, g, b, a in colours.tolist()]
        message.colors = [shade for shade, part in zip(shades, parts, strict=True) for _ in part]
    return message
