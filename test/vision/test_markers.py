"""Markers of each family, turned, tilted, blurred and mirrored."""

import cv2
import numpy as np
import pytest

from rq_learning.vision.aruco import marker_cells
from rq_learning.vision.detection import Detection, make_detector
from rq_learning.vision.settings import DetectorSettings

CORNERS = np.array([[201.3, 62.7], [262.6, 95.2], [236.1, 166.4], [168.8, 128.9]])


def photograph(family, corners):
    cells = np.kron(marker_cells(family, 3), np.ones((40, 40), np.uint8))
    own = len(cells) * np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) - 0.5
    warp = cv2.getPerspectiveTransform(own, np.float32(4 * corners + 1.5))
    large = cv2.warpPerspective(cells, warp, (1280, 960), borderValue=255)
    grey = cv2.GaussianBlur(cv2.resize(large, (320, 240), interpolation=cv2.INTER_AREA), (0, 0), 1)
    return np.dstack([grey // 2 + 40] * 3)


@pytest.mark.parametrize("family", ["DICT_4X4_50", "6x6_250", "apriltag_36h11", "apriltag_16h5"])
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [1, 2, 3, 0], [1, 0, 3, 2], [2, 1, 0, 3]])
def test_corners_come_in_the_markers_own_order_to_a_fraction_of_a_pixel(family, order):
    corners = CORNERS[order]
    rgb = photograph(family, corners)
    detector = make_detector(DetectorSettings("aruco", aruco_dictionary=family, aruco_id=3))
    assert detector.find(rgb).corners == pytest.approx(corners, abs=0.2)
    nearby = detector.near(rgb, Detection.from_corners(corners + 20))
    assert nearby.corners == pytest.approx(corners, abs=0.2)
    assert detector.near(rgb, Detection.from_corners(corners - 400)) is None
    other = make_detector(DetectorSettings("aruco", aruco_dictionary=family, aruco_id=4))
    assert other.find(rgb) is None
