"""What the learner has learned, drawn over the image plane at the arm's current pose."""

import itertools
import time
from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from rq_learning.arrays import Floats
from rq_learning.learners.base import Learner
from rq_learning.nodes.markers import Colour, marker
from rq_learning.tracking.task import Task

_PLANE = [0, 1]  # the image's two axes, where the centre is kept
_FIELD_SIDE = 7  # arrows
_RENEWING_TIME = 0.0005  # [s] of each step
_MAX_REGIONS = 16
_NEARBY = 0.1  # share of each joint's range within which a region counts as being at this pose
_BLUE, _ORANGE = (0.3, 0.6, 1.0, 0.8), (1.0, 0.6, 0.0, 1.0)
_GREEN, _WHITE = (0.2, 0.9, 0.5, 1.0), (1.0, 1.0, 1.0, 1.0)


def is_flat(task: Task) -> bool:
    """Whether its regions and actions can be drawn over the image."""
    return task.names[0] == "dPx" and len(task.axes) <= len(_PLANE)


def policy_markers(
    model: Learner[Any] | None,
    features: Floats,
    status: Mapping[str, Any],
    task: Task,
    frame: str,
    depth: float,
    field: "ActionField",
) -> MarkerArray:
    """Return the state as text and, for a learner, its regions and its action field."""
    half = task.features[0].scale

    def lines(name: str, width: float, colour: Colour, segments: list[Floats]) -> Marker:
        ends = np.concatenate([np.empty((0, 2)), *segments])
        points = np.c_[ends, np.full(len(ends), depth)]
        return marker(frame, name, Marker.LINE_LIST, width * half, colour, points)

    error = f"error {status['error_mm']:.1f} mm" if np.isfinite(status["error_mm"]) else ""
    text = f"{status['algorithm']}: {status['state']}\n{error}"
    above = (0, 0, -depth)
    markers = [
        marker(frame, "state", Marker.TEXT_VIEW_FACING, 0.03, _WHITE, above, text),
    ]
    if is_flat(task):
        square = half * np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]])
        markers.append(lines("view", 0.01, _WHITE, [_outline(square)]))
    if is_flat(task) and model is not None:
        regions = model.region_points()
        active = model.region_of(features) if np.isfinite(features).all() else None
        nearby = _nearby(regions, features, task, model.high - model.low)
        markers += [
            lines("regions", 0.01, _BLUE, [_outline(regions[i]) for i in nearby if i != active]),
            lines("active", 0.025, _ORANGE, [] if active is None else [_outline(regions[active])]),
            lines("actions", 0.012, _GREEN, field.arrows(half)),
        ]
    return MarkerArray(markers=markers)


def _nearby(regions: list[Floats], observation: Floats, task: Task, ranges: Floats) -> list[int]:
    """Return the regions that come closest to this pose."""
    if not regions:
        return []
    starts = np.cumsum([0, *map(len, regions[:-1])])
    _, offsets = task.split((np.concatenate(regions) - observation) / ranges)
    gaps = np.maximum(np.minimum.reduceat(offsets, starts), -np.maximum.reduceat(offsets, starts))
    gaps = gaps.max(axis=1)
    return [int(i) for i in np.argsort(gaps)[:_MAX_REGIONS] if gaps[i] < _NEARBY]


def _outline(vertices: Floats) -> Floats:
    """Return the segments round the vertices' shadow on the image plane; a cross for a point."""
    if len(vertices) == 1:
        return vertices[0, _PLANE] + 0.002 * np.array([[-1, 0], [1, 0], [0, -1], [0, 1]])
    corners = cv2.convexHull(vertices[:, _PLANE].astype(np.float32, order="C")).reshape(-1, 2)
    return np.stack([corners, np.roll(corners, 1, axis=0)], axis=1).reshape(-1, 2).astype(float)


class ActionField:
    """The action for a target at each place of a grid: right is joint 1 forward, down joint 2.

    A planner needs as long for each arrow as for a step, so each step renews only a few.
    """

    def __init__(self) -> None:
        ticks = 2 * (np.arange(_FIELD_SIDE) - (_FIELD_SIDE - 1) / 2) / _FIELD_SIDE
        self._tails = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)  # [half views]
        self._shares = np.zeros_like(self._tails)
        self._places = itertools.cycle(range(len(self._tails)))

    def renew_some(self, model: Learner[Any], observation: Floats, task: Task) -> None:
        space: Any = model.action_space
        asked, deadline = np.nan_to_num(observation), time.monotonic() + _RENEWING_TIME
        for place in itertools.islice(self._places, len(self._tails)):
            asked[_PLANE] = task.features[0].scale * self._tails[place]
            shares = np.append(model.predict(asked)[0] / space.high, 0)  # one joint has no second
            self._shares[place] = shares[_PLANE]
            if time.monotonic() > deadline:
                break

    def arrows(self, half: float) -> list[Floats]:
        tails, shafts = half * self._tails, 1.2 * half / _FIELD_SIDE * self._shares
        heads, across = tails + shafts, shafts[:, ::-1] * (0.2, -0.2)
        barbs = heads - 0.3 * shafts
        ends = [tails, heads, heads, barbs + across, heads, barbs - across]
        return list(np.stack(ends, axis=1))
