"""The simulated SCARA as a bystander sees it, with a `Sketch` drawn on its table."""

import math

import cv2
import numpy as np
from matplotlib.colors import to_rgb
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats, Pixels
from rq_learning.runs.view.geometry import Plane
from rq_learning.runs.view.sketch import ACTIVE, Sketch, segments
from rq_learning.sim.world import World, pybullet

_YAW, _PITCH, _FIELD = 165.0, -42.0, 35.0  # [°]; the field is from top to bottom
_MARGIN = 0.07  # [m] round each point; more than half a link's width
_FINE = 2  # it is drawn this much larger, to smooth the edges


class Bystander:
    """Stands just far enough back to see all `points` [m] in a picture of `size` [pixels]."""

    def __init__(self, world: World, points: Floats, size: tuple[int, int]) -> None:
        self._world, self._size, aspect = world, size, size[0] / size[1]
        axes = np.reshape(_view(np.zeros(3), 1), (4, 4))[:3, :3]  # columns: right, up, back
        turned = points @ axes
        middle = (turned.min(axis=0) + turned.max(axis=0)) / 2
        slopes = math.tan(math.radians(_FIELD / 2)) * np.array([aspect, 1])
        sideways, nearer = np.abs(turned - middle)[:, :2] + _MARGIN, (turned - middle)[:, 2:]
        view = _view(axes @ middle, float((sideways / slopes + nearer).max()))
        self._camera = (view, pybullet.computeProjectionMatrixFOV(_FIELD, aspect, 0.1, 20))
        self._ground: Pixels | None = None

    def pixels(self, points: Floats) -> Floats:
        """Return where points in space show in the picture."""
        view, lens = (np.reshape(matrix, (4, 4)) for matrix in self._camera)
        clip = (points @ view[:3] + view[3]) @ lens
        return (clip[..., :2] / clip[..., 3:] * (1, -1) + 1) * self._size / 2

    def picture(self, ball: Floats, sketch: Sketch, plane: Plane) -> Pixels:
        """Return the world as it is placed now. The arm and the ball hide what is behind them."""
        width, height = (_FINE * side for side in self._size)
        scene = self._world.overview(ball, width, height, self._camera)
        if self._ground is None:  # the table is lit evenly, and fills most of the picture
            colours, counts = np.unique(scene[::8, ::8].reshape(-1, 3), axis=0, return_counts=True)
            self._ground = colours[np.argmax(counts * (colours < 255).any(axis=1))]
        drawn = scene.copy()
        regions = sketch.regions
        for outline, colour in zip(regions.outlines.values(), regions.colours, strict=True):
            filled = drawn.copy()
            cv2.fillConvexPoly(filled, self._fine(outline), _bytes(colour[:3]))
            cv2.addWeighted(filled, regions.opacity, drawn, 1 - regions.opacity, 0, drawn)
            self._stroke(drawn, segments(outline), colour[:3], 2)
        self._stroke(drawn, segments(sketch.active_outline), to_rgb(ACTIVE), 6)
        for colour_name, ends in sketch.marks().values():
            self._stroke(drawn, plane.placed(ends), to_rgb(colour_name), 3)
        cv2.copyTo(drawn, cv2.inRange(scene, self._ground, self._ground), scene)
        return np.asarray(cv2.resize(scene, self._size, interpolation=cv2.INTER_AREA))

    def _fine(self, points: Floats) -> np.ndarray:
        return (_FINE * self.pixels(points)).round().astype(np.int32)

    def _stroke(self, picture: Pixels, ends: Floats, colour: ArrayLike, width: int) -> None:
        cv2.polylines(picture, list(self._fine(ends)), False, _bytes(colour), width)


def _view(centre: Floats, distance: float) -> tuple[float, ...]:
    return tuple(pybullet.computeViewMatrixFromYawPitchRoll(centre, distance, _YAW, _PITCH, 0, 2))


def _bytes(colour: ArrayLike) -> list[float]:
    return list(map(float, np.multiply(colour, 255)))
