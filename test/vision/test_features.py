import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rq_learning.errors import InputError
from rq_learning.vision.detection import Detection
from rq_learning.vision.features import KEEP, NOMINAL_FOCAL_LENGTH, View

SHAPE, MIDDLE, ALL = (480, 640, 3), np.array([319.5, 239.5]), View(keep=KEEP)
SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
quick = settings(max_examples=40, deadline=None, derandomize=True)
tilts, turns, shifts = st.floats(-0.7, 0.7), st.floats(-3.1, 3.1), st.floats(-0.1, 0.1)


def seen(place=(0, 0, 0.3), lean=(0, 0), turn=0.0, half=(0.04, 0.04, 0), flip=1):
    points = Rotation.from_euler("zxy", [turn, *lean]).apply(SQUARE * half) + place
    corners = MIDDLE + 640 * NOMINAL_FOCAL_LENGTH * points[:, :2] / points[:, 2:] * [flip, 1]
    return Detection.from_corners(corners)


def test_keep_is_put_in_one_order_and_names_the_features():
    assert [each.name for each in View().features] == ["dPx", "dPy"]
    view = View(keep=["tilt", "Center", "tilt"])
    assert [each.name for each in view.features] == ["dPx", "dPy", "tilt_x", "tilt_y"]
    with pytest.raises(InputError, match="at least one"):
        View(keep=[])


@quick
@given(turns, st.floats(0.2, 2))
def test_a_facing_marker_shows_its_turn_and_distance_and_no_tilt(turn, distance):
    size = math.log(4 * NOMINAL_FOCAL_LENGTH * 0.08 / distance)
    values = ALL.measured(seen((0, 0, distance), turn=turn), SHAPE)
    assert values == pytest.approx([0, 0, size, turn, 0, 0], abs=1e-6)


@quick
@given(tilts, tilts, turns, shifts, shifts, st.floats(0.01, 0.1))
def test_tilt_is_the_normal_whatever_the_place_turn_and_sides(x, y, turn, right, down, width):
    normal = Rotation.from_euler("xy", [x, y]).apply([0, 0, 1])
    found = seen((right, down, 0.4), (x, y), turn, (width, 0.04, 0))
    assert ALL.measured(found, SHAPE)[4:] == pytest.approx(-np.arcsin(normal[:2]), abs=1e-6)


@quick
@given(tilts, tilts, turns, shifts)
def test_a_mirror_only_changes_signs(x, y, turn, right):
    plain, mirrored = (
        ALL.measured(seen((right, 0.02, 0.3), (x, y), turn, flip=flip), SHAPE) for flip in (1, -1)
    )
    assert math.remainder(mirrored[3] + plain[3] - math.pi, math.tau) == pytest.approx(0, abs=1e-9)
    assert np.delete(mirrored, 3) == pytest.approx(np.delete(plain, 3) * [-1, 1, 1, -1, 1])


def test_a_blob_turns_twice_as_fast_and_has_no_tilt():
    blob = Detection(MIDDLE, SQUARE, size=160.0, angle=math.pi - 0.1)
    assert View(keep=["size", "angle"]).measured(blob, SHAPE) == pytest.approx([0, -0.2])
    with pytest.raises(InputError, match="shows no tilt"):
        ALL.measured(blob, SHAPE)


def test_features_relative_to_a_tool_go_the_short_way_round():
    values = ALL.measured(seen(turn=3.0), SHAPE, tool=seen((0, 0, 0.6), turn=-3.0))
    assert values == pytest.approx([0, 0, math.log(2), 6 - math.tau, 0, 0], abs=1e-9)
