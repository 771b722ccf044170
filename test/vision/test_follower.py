"""Staying on one red ball."""

import math

import cv2
import numpy as np
import pytest

from rq_learning.vision.detection import make_detector
from rq_learning.vision.follower import Follower
from rq_learning.vision.settings import DetectorSettings

RATE = 30  # [Hz]


def followed(scenes, trust_first=False):
    """Each scene lists balls as (column, row, radius). Returns the centre given for each."""
    follower, centres = Follower(make_detector(DetectorSettings()), trust_first), []
    for index, balls in enumerate(scenes):
        rgb = np.full((240, 320, 3), 150, np.uint8)
        for column, row, radius in balls:
            cv2.circle(rgb, (round(column), round(row)), radius, (210, 25, 25), cv2.FILLED)
        found = follower.follow(rgb, index / RATE)
        centres.append(found and tuple(found.centre))
    return centres


def assert_on_first(scenes, tolerance=1.0):
    for centre, balls in zip(followed(scenes)[2:], scenes[2:], strict=True):
        assert centre == pytest.approx(balls[0][:2], abs=tolerance)


def test_a_new_target_is_confirmed_first_unless_the_first_frame_is_trusted():
    assert followed([[(90, 90, 12)]] * 3) == [None, None, (90, 90)]
    assert followed([[(90, 90, 12)]], trust_first=True) == [(90, 90)]


def test_a_flickering_speck_is_never_followed():
    assert not any(followed([[(90, 90, 4)], [(90, 90, 4)], []] * 10))


def test_it_keeps_to_the_first_of_two_while_the_arm_swings_the_view():
    swings = [70 * math.sin(0.5 * step) for step in range(60)]  # up to 35 pixels a frame
    assert_on_first(
        [[(120 + x, 120, 14), (180 + x, 120, 13 + 3 * (i > 4))] for i, x in enumerate(swings)]
    )


@pytest.mark.parametrize(
    ("speed", "gap", "radius"), [(2, 0, 13), (6, 0, 13), (4, 9, 13), (3, 3, 9)]
)
def test_it_keeps_to_its_ball_through_a_crossing(speed, gap, radius):
    ways = np.arange(-60, 60, speed)
    assert_on_first([[(160 + x, 120, 14), (160 - x, 120 + gap, radius)] for x in ways], 4)


def test_a_hidden_ball_is_unseen_and_its_neighbour_is_taken_only_after_the_timeout():
    both, other = [(100, 120, 14), (140, 120, 13)], [(140, 120, 13)]
    centres = followed([both] * 5 + [other] * 30 + [both] * 5 + [other] * 70)
    assert not any(centres[5:35])
    assert centres[37:40] == [(100, 120)] * 3
    assert not any(centres[40:99])
    assert centres[-1] == (140, 120)


def test_a_ball_is_found_again_wherever_it_returns_but_a_speck_is_not_taken_for_it():
    centres = followed([[(40, 60, 14)]] * 5 + [[(200, 90, 3)]] * 15 + [[(280, 200, 14)]] * 3)
    assert not any(centres[5:22])
    assert centres[22] == (280, 200)
