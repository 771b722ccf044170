"""The default red, beside skin, wood and cardboard."""

import cv2
import numpy as np
import pytest

from rq_learning.vision.detection import make_detector
from rq_learning.vision.settings import DetectorSettings

LIGHTS = {"day": 1, "warm": (1, 0.85, 0.65), "cool": (0.8, 0.92, 1.1), "dim": 0.35}
BROWNS = [(180, 110, 90), (235, 170, 160), (110, 60, 45), (66, 37, 27), (175, 130, 85)]


def found_in(light, brown, ball=None, **settings):
    rgb = np.full((120, 160, 3), 140, np.uint8)
    cv2.circle(rgb, (70, 60), 45, brown, cv2.FILLED)
    if ball:
        cv2.circle(rgb, (80, 50), 12, ball, cv2.FILLED)
    noise = np.random.default_rng(0).normal(0, 1.5, rgb.shape)
    lit = (rgb * np.array(LIGHTS[light]) + noise).clip(0, 255).astype(np.uint8)
    return make_detector(DetectorSettings(**settings)).find(lit)


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize("brown", BROWNS)
def test_a_red_ball_is_found_and_the_hand_that_holds_it_is_not(light, brown):
    assert found_in(light, brown) is None
    assert found_in(light, brown, (200, 35, 40)).centre == pytest.approx((80, 50), abs=1)


def test_thresholds_that_are_set_mean_just_what_they_say():
    found = found_in("day", BROWNS[0], hue_tolerance=16, min_saturation=0.45)
    assert found.centre == pytest.approx((70, 60), abs=1)
