"""Where the marker belongs before the camera, and how far it truly is from there."""

import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.sim.spatial import lens
from rq_learning.sim.spatial.poses import pose, relative, rotation_vector
from rq_learning.sim.spatial.settings import SpatialRig
from rq_learning.vision.detection import Detection
from rq_learning.vision.features import KEEP


def usual_keep(joints: int) -> tuple[str, ...]:
    """Return as much as that many joints can hold. Centre and tilt are two features each."""
    return KEEP[: {1: 1, 2: 1, 3: 2, 4: 3, 5: 3}.get(joints, 4)]


def usual_corners(rig: SpatialRig) -> Floats:
    """Return the corners [pixels] of a marker that faces the camera from where it belongs."""
    corners = lens.projected(rig, pose((0, 0, rig.marker_distance)), rig.marker_size)
    if not lens.in_view(corners):
        raise InputError("the marker does not fit in the view; give it more marker_distance")
    return corners


def pixel_error(rig: SpatialRig, corners: Floats, goals: Floats) -> float:
    """Return the corners' mean distance from their goals, or the centre's if that is all kept."""
    if rig.keep == ("centre",):
        corners, goals = (Detection.from_corners(each).centre for each in (corners, goals))
    return float(np.hypot(*(corners - goals).T).mean())


def angle_errors(seen: Floats, goal: Floats) -> dict[str, float]:
    """Return the angles [rad] between two poses in the camera: in all, of tilt, and of aim."""
    return {
        "rotation": math.hypot(*rotation_vector(relative(seen, goal))),
        "tilt": _angle(seen[:3, 2], goal[:3, 2]),
        "aim": _angle(seen[:3, 3], goal[:3, 3]),
    }


def _angle(first: Floats, second: Floats) -> float:
    first, second = first / math.hypot(*first), second / math.hypot(*second)
    return 2 * math.atan2(math.dist(first, second), math.hypot(*first + second))
