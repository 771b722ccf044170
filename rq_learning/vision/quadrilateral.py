"""What the image of a rectangle tells, from its corners (4×2) in order either way round."""

import math

import numpy as np

from rq_learning.arrays import Floats

Triple = tuple[float, float, float]


def angle(corners: Floats) -> float:
    """Return the bearing [rad] of the side from the first corner to the second, by all sides."""
    first, second, third, fourth = (complex(*corner) for corner in corners.tolist())
    along, across = second - first + third - fourth, fourth - first + third - second
    # In a mirror the second side lies a quarter turn the other way.
    both = along + across * (-1j if (across * along.conjugate()).imag > 0 else 1j)
    return math.atan2(both.imag, both.real)


def tilt(corners: Floats) -> Floats:
    """Return how the plane recedes [rad] to the right and downwards; corners in focal lengths.

    The plane's vanishing line is its normal, so this changes only when the camera or the target
    turns. Perspective grows with the tilt itself; foreshortening, with its square and unsigned.
    """
    first, second, third, fourth = ((x, y, 1.0) for x, y in corners.tolist())
    along = _cross(_cross(first, second), _cross(fourth, third))
    across = _cross(_cross(first, fourth), _cross(second, third))
    x, y, z = _cross(along, across)
    middle = corners.mean(axis=0)
    away = math.copysign(1.0, x * middle[0] + y * middle[1] + z)
    return np.arctan2([-away * x, -away * y], [math.hypot(y, z), math.hypot(x, z)])


def _cross(a: Triple, b: Triple) -> Triple:
    """np.cross takes a hundred times as long."""
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])
