"""A `Sketch` as rviz markers."""

import numpy as np
from matplotlib.colors import to_rgba
from visualization_msgs.msg import Marker, MarkerArray

from rq_learning.arrays import Floats
from rq_learning.nodes.markers import marker, painted
from rq_learning.runs.view import sketch as looks
from rq_learning.runs.view.geometry import Geometry
from rq_learning.runs.view.sketch import Regions, Sketch, arrow_strokes, segments

_LINE = 0.025  # [half views]
_LAYER = 0.0001  # [m] between regions, so that those in one plane do not flicker
_TEXT_HEIGHT, _TEXT_GAP = 0.03, 0.17  # [m]
_WHITE = (1.0, 1.0, 1.0, 1.0)


class PolicyMarkers:
    """`image` places what belongs to the camera's view, and `arm` the rest."""

    def __init__(self, arm: Geometry, image: Geometry) -> None:
        self._arm, self._image = arm, image
        self._drawn: tuple[Regions | None, list[Marker]] = (None, [])

    def draw(self, sketch: Sketch) -> MarkerArray:
        width = _LINE * sketch.half_view
        if sketch.regions is not self._drawn[0]:
            self._drawn = (sketch.regions, self._regions(sketch.regions, width / 2))
        active = segments(sketch.active_outline)
        markers = [
            self._state(sketch),
            _lines(self._arm.frame, "active", 2 * width, looks.ACTIVE, active),
            *self._drawn[1],
            *self._marks(sketch, width),
        ]
        return MarkerArray(markers=markers)

    def _state(self, sketch: Sketch) -> Marker:
        """The text stands over the base, higher than any part of the arm."""
        arm = self._arm.skeleton(sketch.joints)
        place = -self._arm.plane(sketch.joints).origin
        if len(arm):
            place = np.array([0, 0, arm[:, 2].max() + _TEXT_GAP])
        text = f"{sketch.heading}\n{sketch.error_text}"
        kind = Marker.TEXT_VIEW_FACING
        return marker(self._arm.frame, "state", kind, _TEXT_HEIGHT, _WHITE, place, text)

    def _regions(self, regions: Regions, width: float) -> list[Marker]:
        outlines = [
            outline - (0, 0, _LAYER * (len(regions.outlines) - layer))
            for layer, outline in enumerate(regions.outlines.values())
        ]
        fans = [
            np.stack(np.broadcast_arrays(each[0], each[1:-1], each[2:]), axis=1)
            for each in outlines
        ]
        frame, colours = self._arm.frame, regions.colours
        opaque = np.c_[colours[:, :3], np.ones(len(colours))]
        return [
            painted(frame, "regions", Marker.TRIANGLE_LIST, 1.0, colours, fans),
            painted(
                frame, "borders", Marker.LINE_LIST, width, opaque, list(map(segments, outlines))
            ),
        ]

    def _marks(self, sketch: Sketch, width: float) -> list[Marker]:
        frame, plane = self._image.frame, self._image.plane(sketch.joints)
        markers = {
            name: _lines(frame, name, width, colour, plane.placed(ends))
            for name, (colour, ends) in sketch.marks().items()
        }
        if not len(sketch.arrows.in_image):  # only the tool's own motion is known
            plane, shafts = self._arm.plane(sketch.joints), sketch.arrows.of_tool
            across = np.cross(shafts, np.cross(*plane.axes))
            ends = arrow_strokes(np.broadcast_to(plane.origin, shafts.shape), shafts, across)
            markers["actions"] = _lines(self._arm.frame, "actions", width, looks.ARROW, ends)
        return list(markers.values())


def _lines(frame: str, name: str, width: float, colour: str, ends: Floats) -> Marker:
    return marker(frame, name, Marker.LINE_LIST, width, to_rgba(colour), ends)
