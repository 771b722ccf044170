"""Selecting a target, and taking one from the user's own detector."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import Point, Point32, PointStamped, Polygon, PolygonStamped
from harness import wait_until
from test_feature_extractor import PIXEL, Feed, raw

from rq_learning.experiments.bench.target_films import clutter

SCENE = clutter(np.random.default_rng(1))


def wait_for_target(feed, column, row):
    feed.features.clear()
    wanted = pytest.approx([(column - 319.5) * PIXEL, (row - 239.5) * PIXEL], abs=PIXEL)
    assert wait_until(lambda: feed.features and list(feed.features[-1].position[:2]) == wanted)


def test_a_selection_or_a_click_is_followed_and_kept_for_the_next_start(lab, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(lab.folder))
    feed, node = Feed(lab, raw(SCENE * 0)), lab.node("feature_extractor")
    feed.answer(raw(SCENE * 0))
    assert "too little texture" in lab.call("feature_extractor/select").message
    feed.answer(raw(SCENE))
    assert lab.call("feature_extractor/select").success
    wait_for_target(feed, 319.5, 239.5)

    clicks = lab.probe.create_publisher(Point, "tracking/debug_image_mouse_left", 1)
    wait_until(clicks.get_subscription_count)
    wait_until(lambda: clicks.publish(Point(x=200.0, y=150.0)) or "(200, 150)" in node.output)
    wait_for_target(feed, 200, 150)
    node.close()
    feed.frame = raw(np.roll(SCENE, 100, axis=1))
    lab.node("feature_extractor")
    wait_for_target(feed, 300, 150)
    assert lab.call("feature_extractor/deselect").success
    assert wait_until(lambda: math.isnan(feed.features[-1].position[0]))


BOX = [Point32(x=x, y=y) for x, y in [(80.0, 60.0), (120.0, 60.0), (120.0, 80.0), (80.0, 80.0)]]


@pytest.mark.parametrize(
    "message",
    [PointStamped(point=Point(x=100.0, y=70.0)), PolygonStamped(polygon=Polygon(points=BOX))],
)
def test_reports_at_5_hz_are_followed_until_they_stop(lab, message):
    feed = Feed(lab, raw(SCENE))
    lab.node("feature_extractor", "target:=topic", "target_topic:=face")
    publisher = lab.probe.create_publisher(type(message), "face", 1)
    timer = lab.probe.create_timer(0.2, lambda: publisher.publish(message))
    wait_for_target(feed, 100, 70)
    timer.cancel()
    assert wait_until(lambda: math.isnan(feed.features[-1].position[0]))


def test_of_several_boxes_the_named_class_is_followed(lab):
    types = pytest.importorskip("vision_msgs.msg", reason="vision_msgs comes only with ROS 2")
    feed, message = Feed(lab, raw(SCENE)), types.Detection2DArray()
    for name, score, column in (("person", 0.9, 400.0), ("cup", 0.6, 100.0)):
        found = types.Detection2D(results=[types.ObjectHypothesisWithPose()])
        found.results[0].hypothesis = types.ObjectHypothesis(class_id=name, score=score)
        found.bbox.center.position = types.Point2D(x=column, y=70.0)
        found.bbox.size_x, found.bbox.size_y = column / 2, 40.0
        message.detections.append(found)
    lab.node("feature_extractor", "target:=topic", "target_class:=cup")
    publisher = lab.probe.create_publisher(type(message), "target", 1)
    lab.probe.create_timer(0.2, lambda: publisher.publish(message))
    wait_for_target(feed, 100, 70)
    del message.detections[1]
    assert wait_until(lambda: math.isnan(feed.features[-1].position[0]))
