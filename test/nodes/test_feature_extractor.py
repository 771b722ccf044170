import array
import math

import cv2
import numpy as np
import pytest
from harness import wait_until
from sensor_msgs.msg import CompressedImage, Image, JointState

PIXEL = 0.2 / 640  # [m]
EXPECTED = [(400 - 319.5) * PIXEL, (100 - 239.5) * PIXEL, 0.4, 1.2]


def scene():
    return cv2.circle(np.full((480, 640, 3), 150, np.uint8), (400, 100), 30, (220, 20, 20), -1)


def raw(pixels, **changes):
    fields = {"height": 480, "width": 640, "encoding": "rgb8", "step": 1920} | changes
    return Image(data=array.array("B", pixels.tobytes()), **fields)


class Feed:
    """Publishes a frame and joint states again and again, and keeps the features."""

    def __init__(self, lab, frame, topic="camera/image_raw"):
        self.frame = frame
        self.features = lab.listen(JointState, "tracking/features")
        frames = lab.probe.create_publisher(type(frame), topic, 1)
        joints = lab.probe.create_publisher(JointState, "joint_states", 1)
        state = JointState(name=["joint2", "gripper", "joint1"], position=[1.2, 0.0, 0.4])
        state.velocity = [math.nan] * 3
        lab.probe.create_timer(0.02, lambda: joints.publish(state))
        lab.probe.create_timer(0.05, lambda: frames.publish(self.frame))

    def answer(self, frame):
        frame.header.stamp.sec = self.frame.header.stamp.sec + 1
        self.frame = frame
        # A new target is confirmed over three frames.
        wait_until(lambda: sum(f.header.stamp == frame.header.stamp for f in self.features[:]) > 3)
        return list(self.features[-1].position)


def test_bad_frames_are_dropped_with_one_line_each_and_good_ones_go_on(lab):
    feed, node = Feed(lab, raw(scene())), lab.node("feature_extractor")
    assert feed.answer(raw(scene())) == pytest.approx(EXPECTED, abs=PIXEL / 4)
    assert feed.features[-1].name == ["dPx", "dPy", "theta1", "theta2"]
    for reason, frame in {
        "needs a step of 1920": raw(scene(), step=1280),
        "bytes of data": raw(scene()[:100]),
        "unknown image encoding": raw(scene(), encoding="cmyk8"),
    }.items():
        feed.frame = frame
        wait_until(lambda reason=reason: reason in node.output)
        assert feed.answer(raw(scene())) == pytest.approx(EXPECTED, abs=PIXEL / 4)
        assert node.output.count(reason) == 1
    assert np.isnan(feed.answer(raw(scene() * 0))[:2]).all()

    debug = lab.listen(Image, "tracking/debug_image", 1)
    feed.answer(raw(scene()))
    debug.clear()
    picture = np.reshape(wait_until(lambda: debug[1:])[0].data, (480, 640, 3))
    assert picture[100, 430].tolist() == [0, 255, 0]


def test_a_camera_that_only_publishes_jpeg_is_found(lab):
    jpeg = cv2.imencode(".jpg", scene()[..., ::-1])[1]
    frame = CompressedImage(format="jpeg", data=array.array("B", jpeg.tobytes()))
    feed = Feed(lab, frame, "camera/image_raw/compressed")
    lab.node("feature_extractor")
    assert feed.answer(frame) == pytest.approx(EXPECTED, abs=PIXEL)
