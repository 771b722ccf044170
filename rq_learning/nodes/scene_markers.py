"""The simulated target, camera and trails, for rviz."""

import math
from collections import deque

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from rq_learning.arrays import Floats
from rq_learning.nodes.markers import Colour, marker
from rq_learning.robot.urdf import root_link
from rq_learning.sim.rig import BALL_RADIUS
from rq_learning.sim.simulation import Simulation
from rq_learning.sim.spatial import lens
from rq_learning.sim.spatial.scene import TOOL_MARK_SIZE, SpatialScene
from rq_learning.sim.spatial.settings import FRAME_SHAPE

_TRAIL_POINTS = 150
_CELLS = 8  # a side of the marker, with its paper
_CAMERA_DEPTH = 0.08  # [m] of the pyramid that stands for the camera
_RED, _BLUE, _GREEN = (0.9, 0.1, 0.1, 1.0), (0.2, 0.5, 1.0, 1.0), (0.05, 0.8, 0.05, 1.0)
_BLACK, _WHITE = (0.0, 0.0, 0.0, 1.0), (1.0, 1.0, 1.0, 1.0)


class SceneMarkers:
    """Each call of `draw` adds a point to the trails."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._frame = simulation, root_link(simulation.urdf)
        self.trails: deque[tuple[Floats, Floats]] = deque(maxlen=_TRAIL_POINTS)

    def draw(self) -> MarkerArray:
        scene, (tip, target) = self._simulation.scene, self._simulation.points()
        self.trails.append((tip, target))
        tips, targets = np.swapaxes(self.trails, 0, 1)
        if not isinstance(scene, SpatialScene):
            things = [self._marker("ball", Marker.SPHERE, 2 * BALL_RADIUS, _RED, target)]
        elif scene.rig.fixed_camera:
            things = [
                self._marker("ball", Marker.SPHERE, scene.rig.marker_size, _RED, target),
                self._marker("tool", Marker.SPHERE, TOOL_MARK_SIZE, _GREEN, tip),
                self._camera(scene),
            ]
        else:
            things = [*self._printed_marker(scene), self._camera(scene)]
        trails = [
            self._marker("ball trail", Marker.LINE_STRIP, 0.002, _RED, targets),
            self._marker("tip trail", Marker.LINE_STRIP, 0.002, _BLUE, tips),
        ]
        return MarkerArray(markers=things + trails)

    def _marker(self, name: str, kind: int, size: float, colour: Colour, points: Floats) -> Marker:
        return marker(self._frame, name, kind, size, colour, points)

    def _camera(self, scene: SpatialScene) -> Marker:
        sides = np.array([FRAME_SHAPE[1], FRAME_SHAPE[0], 0]) / scene.rig.focal_length
        rim = _CAMERA_DEPTH * (lens.SQUARE * sides + (0, 0, 1))
        ends = np.stack([0 * rim, rim, rim, np.roll(rim, 1, axis=0)], axis=1)
        return self._marker("camera", Marker.LINE_LIST, 0.004, _BLUE, _placed(scene.camera, ends))

    def _printed_marker(self, scene: SpatialScene) -> list[Marker]:
        picture = lens.marker_picture()
        step = math.ceil(len(picture) / _CELLS)
        white = picture[step // 2 :: step, step // 2 :: step, 0] > 0
        cell = scene.rig.marker_size / (_CELLS - 2)
        triangles = lens.SQUARE[[0, 2, 1, 0, 3, 2]]  # they face the camera
        markers = []
        for name, colour, cells in (("paper", _WHITE, white), ("marker", _BLACK, ~white)):
            middles = np.argwhere(cells)[:, ::-1] - (_CELLS - 1) / 2
            points = cell * (np.pad(middles, ((0, 0), (0, 1)))[:, None] + triangles)
            placed = _placed(scene.marker, points)
            markers.append(drawn := self._marker(name, Marker.TRIANGLE_LIST, 1.0, colour, placed))
            drawn.colors = [drawn.color] * len(placed)  # so that rviz does not shade it
        return markers


def _placed(pose: Floats, points: Floats) -> Floats:
    return points.reshape(-1, 3) @ pose[:3, :3].T + pose[:3, 3]
