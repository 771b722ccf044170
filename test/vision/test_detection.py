"""The size, angle and corners that a detection carries."""

import math

import cv2
import numpy as np
import pytest

from rq_learning.vision.detection import Detection, make_detector
from rq_learning.vision.settings import DetectorSettings


@pytest.mark.parametrize(("axes", "angle"), [((40, 15), math.radians(30)), ((25, 25), None)])
def test_a_blob_has_a_size_and_an_angle_if_it_is_long(axes, angle):
    rgb = np.full((120, 160, 3), 128, np.uint8)
    cv2.ellipse(rgb, (80, 60), axes, 30, 0, 360, (220, 20, 20), cv2.FILLED)
    found = make_detector(DetectorSettings()).find(rgb)
    assert found.size == pytest.approx(math.sqrt(math.pi * axes[0] * axes[1]), rel=0.05)
    assert found.angle == pytest.approx(angle, abs=0.02)


def test_the_middle_of_four_corners_is_where_the_diagonals_cross():
    found = Detection.from_corners(np.array([[10.0, 0], [20, 0], [30, 20], [0, 20]]))
    assert found.centre == pytest.approx([15, 5])
    assert (found.size, found.angle) == pytest.approx((20, 0))
