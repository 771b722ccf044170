"""`rq-learning detect` on each kind of file, and the detectors' bench."""

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from rq_learning.cli.__main__ import main
from rq_learning.vision.aruco import marker_cells

BGR = cv2.circle(np.full((120, 160, 3), 150, np.uint8), (100, 40), 12, (20, 20, 220), -1)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, words).output


def test_a_photograph_is_outlined_and_a_second_try_overwrites_nothing(run, tmp_path):
    cv2.imwrite("ball.png", BGR)
    assert "column 100.0, row 40.0" in run("detect", "ball.png")
    assert "0 of 1 frames" in run("detect", "ball.png", "--set", "hue=120")
    assert len(list(tmp_path.glob("ball-detected*/000000.jpg"))) == 2
    assert "not empty" in run("detect", "ball.png", "--out", "ball-detected")


def test_a_video_and_a_bag_are_counted_and_other_files_refused(run, tmp_path):
    video = cv2.VideoWriter("film.avi", cv2.VideoWriter.fourcc(*"MJPG"), 30, (160, 120))
    store = get_typestore(Stores.ROS2_HUMBLE)
    kind, types = "sensor_msgs/msg/Image", store.types
    header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](0, 0), "")
    data = store.serialize_cdr(types[kind](header, 120, 160, "bgr8", 0, 480, BGR.ravel()), kind)
    with Writer("bag", version=8) as bag:
        connection = bag.add_connection("/webcam", kind, typestore=store)
        for index in range(10):
            video.write(BGR)
            bag.write(connection, index * 33_000_000, data)
    video.release()
    assert "8 of 10 frames" in run("detect", "film.avi")
    assert "8 of 10 frames" in run("detect", "bag")
    (tmp_path / "junk.mp4").write_text("junk")
    assert "not a photograph, a video or a bag" in run("detect", "junk.mp4")


@pytest.mark.parametrize(
    ("family", "number"), [("DICT_4X4_50", 7), ("DICT_6X6_1000", 300), ("DICT_APRILTAG_36H11", 3)]
)
def test_another_marker_than_the_one_set_is_named(run, family, number):
    marker = np.kron(marker_cells(family, number), np.ones((12, 12), np.uint8))
    cv2.imwrite("marker.png", np.pad(marker, 60, constant_values=255))
    output = run("detect", "marker.png", "--set", "target=aruco")
    assert f"aruco_dictionary: {family} and aruco_id: {number} would" in output
    cv2.imwrite("ball.png", BGR)
    assert "would" not in run("detect", "ball.png", "--set", "target=aruco")


def test_a_folder_that_cannot_be_made_is_named_in_plain_words(run):
    cv2.imwrite("ball.png", BGR)
    output = run("detect", "ball.png", "--out", "ball.png/frames")
    assert output == "Error: ball.png/frames: Not a directory\n"


def test_the_bench_scores_each_kind(run):
    output = run("bench", "targets", "--quick", "--seeds", "1")
    for kind in ("picture", "aruco", "colour"):
        assert f"| {kind} | plain, 640 wide | 100.0 |" in output
