"""Following a picture, and a detector's late reports of it."""

import cv2
import numpy as np
import pytest
from PIL import Image

from rq_learning import InputError
from rq_learning.experiments.bench.target_films import CONDITIONS, Film, clutter
from rq_learning.vision.detection import Detection, make_detector
from rq_learning.vision.follower import Follower
from rq_learning.vision.picture import PictureDetector
from rq_learning.vision.reported import ReportedTarget, described
from rq_learning.vision.settings import DetectorSettings

PICTURE = clutter(np.random.default_rng(1), (240, 240))


@pytest.fixture(scope="module")
def film():
    return Film(
        cv2.cvtColor(PICTURE, cv2.COLOR_RGB2RGBA), clutter(np.random.default_rng(2)), 640, 0
    )


def middle(shot):
    return Detection.from_corners(shot.corners).centre


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_picture_is_followed_missed_and_found_again(film, condition):
    follower = Follower(PictureDetector(DetectorSettings(), PICTURE))
    for index in [*range(6), 6, 40, 41, 42, 43, 44]:
        shot = film.shot(index / 30, condition, present=index != 6)
        found = follower.follow(shot.rgb, index / 30)
        if index == 6:
            assert found is None
        elif index in (5, 44):
            assert found.centre == pytest.approx(middle(shot), abs=1.5)


def test_files_that_cannot_be_followed_are_refused_with_the_reason(tmp_path):
    ball = cv2.circle(np.full((200, 200, 3), 150, np.uint8), (100, 100), 60, (200, 0, 0), -1)
    Image.fromarray(ball).save(tmp_path / "plain.png")
    Image.fromarray(PICTURE[:9, :9]).save(tmp_path / "tiny.png")
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "plain.png").read_bytes()[:300])
    reasons = {"plain": "too little texture", "tiny": "9×9", "huge": "million pixels"}
    for name, reason in (reasons | {"cut": "not a whole", "absent": "does not exist"}).items():
        with pytest.raises(InputError, match=reason):
            make_detector(DetectorSettings("picture", target_image=f"{tmp_path}/{name}.png"))


def test_late_reports_at_5_hz_are_carried_to_each_frame_until_they_stop(film):
    target, shots = ReportedTarget(DetectorSettings()), list(film.shots("plain", 42))
    for index, shot in enumerate(shots):
        if index % 6 == 3 and index < 25:
            target.report([described(shots[index - 3].corners)], index - 3)
        found = target.follow(shot.rgb, index / 30, index)
        if 15 <= index < 33:
            assert found.centre == pytest.approx(middle(shot), abs=4)
        elif index < 15 or index > 36:
            assert found is None
