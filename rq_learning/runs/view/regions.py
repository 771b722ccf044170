"""A learner's regions, laid over the places where the arm is in them, and their values."""

import itertools
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from rq_learning.arrays import Floats
from rq_learning.learners.base import Learner
from rq_learning.runs.view.forecast import forecaster
from rq_learning.runs.view.geometry import Geometry
from rq_learning.runs.view.sketch import OPACITY, Regions, circle
from rq_learning.runs.view.targets import grid_of_targets, keeps_centre
from rq_learning.tracking.goals import own_goals, told_to
from rq_learning.tracking.task import Task

MAX_REGIONS = 48
_TILES = 16  # along each side of the view
_MAX_VERTICES = 12  # of one region; they are taken in pairs
_RIM = 0.006  # [m] round a region, so that one of a single vertex shows too
_OFF_GOAL = 0.3  # [half views]


def drawn_regions(
    model: Learner[Any], task: Task, geometry: Geometry, observation: Floats
) -> Regions:
    """Return the regions that lie nearest to the observation."""
    regions, told = model.region_points(), told_to(model, task, observation)
    if not regions:
        return Regions()
    centres = np.array([vertices.mean(axis=0) for vertices in regions])
    gaps = np.nansum(((centres - told) / (model.high - model.low)) ** 2, axis=1)
    nearest = np.argsort(gaps)[:MAX_REGIONS].tolist()
    outlines = {index: _outline(task, geometry, regions[index]) for index in nearest}
    sizes = {index: _size(outline) for index, outline in outlines.items()}
    order = sorted(nearest, key=sizes.__getitem__, reverse=True)  # so that the small ones show
    values = {index: _value(model, task, centres[index]) for index in order}
    layers = sum(sizes.values()) / _size(np.concatenate(list(outlines.values())))
    return Regions(
        {index: outlines[index] for index in order},
        np.array(list(values.values())),
        "value of its plan for a target off the goal"
        if forecaster(model)
        else "value at its centre",
        OPACITY / max(layers, 1),
        _tiles(model, task, task.split(observation)[1], values),
    )


def _size(points: Floats) -> float:
    """Return the area of the points' bounding box, seen from its widest side."""
    return float(np.sort(np.ptp(points, axis=0))[1:].prod())


def _tiles(model: Learner[Any], task: Task, joints: Floats, values: dict[int, float]) -> Floats:
    if forecaster(model) or not keeps_centre(task):
        return np.empty((0, 0))
    ticks = (2 * np.arange(_TILES) + 1) / _TILES - 1
    acting = map(model.region_of, grid_of_targets(model, task, joints, ticks)[1])
    found = [np.nan if index is None else values.get(index, np.nan) for index in acting]
    return np.reshape(found, (_TILES, _TILES))


def _value(model: Learner[Any], task: Task, centre: Floats) -> float:
    if not forecaster(model):
        return model.value(centre)
    # Such regions all lie at the goal, where there is nothing to do and every plan is free.
    goals, joints = own_goals(model, task), task.split(centre)[1]
    shifts = _OFF_GOAL * np.diag([each.scale for each in task.features])[:2]
    return float(np.mean([model.value(task.joined(goals + shift, joints)) for shift in shifts]))


def _outline(task: Task, geometry: Geometry, vertices: Floats) -> Floats:
    """Return the hull of a region's places, flattened parallel to the image."""
    poses = np.unique(task.split(vertices)[1], axis=0, return_index=True)[1]
    few = vertices[poses[:: -(-len(poses) // _MAX_VERTICES)]] if len(poses) > 1 else vertices
    # A straight edge between two poses is an arc in space, and its middle shows the bulge.
    pairs = np.array(list(itertools.combinations_with_replacement(few, 2)))
    spots = geometry.spots(task, pairs.mean(axis=1))
    plane = geometry.plane(task.split(vertices.mean(axis=0))[1])._replace(origin=spots.mean(axis=0))
    rim = _RIM * circle(8)
    flat = (plane.along(spots - plane.origin)[:, None] + rim).reshape(-1, 2)
    return plane.placed(flat[ConvexHull(flat).vertices])
