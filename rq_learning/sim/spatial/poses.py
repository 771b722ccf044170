"""Rigid transforms, as 4×4 matrices."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from rq_learning.arrays import Floats


def pose(place: ArrayLike = (0, 0, 0), turn: ArrayLike = (0, 0, 0)) -> Floats:
    """Return the transform of a position [m] and a rotation vector [rad]."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = cv2.Rodrigues(np.array(turn, np.float64))[0], place
    return matrix


def relative(transform: Floats, frame: Floats) -> Floats:
    """Return a pose as seen from another."""
    return np.asarray(np.linalg.solve(frame, transform), np.float64)


def rotation_vector(transform: Floats) -> Floats:
    """Return the axis times the angle [rad]."""
    return np.ravel(cv2.Rodrigues(transform[:3, :3])[0]).astype(np.float64)


def sideways(length: float, rng: np.random.Generator) -> Floats:
    """Return a vector of that length, in a random direction at right angles to z."""
    bearing = rng.uniform(0, math.tau)
    return length * np.array([math.cos(bearing), math.sin(bearing), 0])


def any_way(length: float, rng: np.random.Generator) -> Floats:
    """Return a vector of that length, in a random direction."""
    direction = rng.normal(size=3)
    return length * direction / np.linalg.norm(direction)
