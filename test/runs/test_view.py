"""The shapes that rviz, `plot` and the film draw say true things about the learner."""

import math

import gymnasium as gym
import numpy as np
import pytest
from matplotlib.path import Path

from rq_learning import ClusterQ, PlanningClusterQ
from rq_learning.runs.plots.panel import Panel
from rq_learning.runs.view.error_curve import ErrorCurve
from rq_learning.runs.view.forecast import AHEAD
from rq_learning.runs.view.geometry import DescribedArm, Geometry
from rq_learning.runs.view.simulated import SpatialArm, TableArm
from rq_learning.runs.view.sketcher import Moment, Sketcher
from rq_learning.sim import kinematics
from rq_learning.sim.rig import Rig
from rq_learning.sim.spatial.robots import Robot
from rq_learning.sim.spatial.scene import scene_class
from rq_learning.sim.spatial.settings import FRAME_SHAPE, SpatialRig

CAMERA = {"camera_yaw": 2.0, "mirrored": True}


@pytest.fixture(scope="module")
def learned():
    env, steps = gym.make("rq_learning/ScaraTracking-v0", **CAMERA), []
    task = env.unwrapped.task
    model = PlanningClusterQ(env, seed=0, **task.hints).learn(150, steps.append)
    return model, task, steps[-1].next_observation


def sketch_of(model, task, observation, geometry):
    sketcher = Sketcher(task, geometry)
    sketcher.follow([Moment(0.0, observation, 1.0)])
    sketcher.study(model)
    return sketcher.sketch("learning")


def inwardness(arrows):
    """Return the mean cosine between an arrow and the way to the image's centre."""
    lengths = np.linalg.norm(arrows.tails, axis=1) * np.linalg.norm(arrows.in_image, axis=1)
    off_centre = lengths > 1e-9
    return np.mean(-(arrows.tails * arrows.in_image).sum(axis=1)[off_centre] / lengths[off_centre])


@pytest.mark.parametrize("geometry", [lambda: TableArm(Rig(**CAMERA)), Geometry])
def test_a_good_policy_s_arrows_lead_to_the_goal_with_or_without_a_known_camera(learned, geometry):
    assert inwardness(sketch_of(*learned, geometry()).arrows) > 0.8


def test_the_arrows_show_what_would_happen_and_not_what_the_learner_believes(learned):
    turned = TableArm(Rig(camera_yaw=2.0 - math.pi, mirrored=True))
    assert inwardness(sketch_of(*learned, turned).arrows) < -0.8


def test_regions_lie_where_the_arm_is_in_them_and_have_their_values():
    env = gym.make("rq_learning/ScaraTracking-v0")
    model, task = ClusterQ(env, seed=0).learn(200), env.unwrapped.task
    vertices = model.region_points()
    sketch = sketch_of(model, task, vertices[0][0], TableArm(Rig()))
    assert sketch.active == model.region_of(vertices[0][0])
    top_right = model.region_of([0.1 * 15 / 16, -0.1 * 15 / 16, *sketch.joints])
    assert sketch.regions.in_view[0, -1] == model.value(vertices[top_right].mean(axis=0))
    assert len(sketch.regions.outlines) == len(vertices) > 1
    for (index, outline), value in zip(
        sketch.regions.outlines.items(), sketch.regions.values, strict=True
    ):
        assert Path(outline[:, :2]).contains_point(
            kinematics.tip_position(Rig(), vertices[index][0, 2:])
        )
        assert value == model.value(vertices[index].mean(axis=0))


def test_the_predicted_target_runs_ahead_of_a_moving_one(learned):
    model, task, observation = learned
    sketcher, speed = Sketcher(task, Geometry()), np.array([0.03, -0.02])
    sketcher.study(model)
    for time in np.arange(20) / 10:
        sketcher.follow([Moment(time, task.joined(time * speed, observation[2:]), 1.0)])
    sketch = sketcher.sketch("")
    assert sketch.predicted - sketch.target == pytest.approx(AHEAD * speed, abs=0.004)


def test_an_unseen_target_is_said_in_words_and_leaves_no_nan_in_a_shape(learned):
    model, task, observation = learned
    sketcher = Sketcher(task, TableArm(Rig()))
    sketcher.follow([Moment(0.0, task.joined(np.full(2, np.nan), observation[2:]), math.nan)])
    sketcher.study(model)
    sketch = sketcher.sketch("searching")
    assert (sketch.error_text, sketch.active) == ("target unseen", None)
    assert all(np.isfinite(ends).all() for _, ends in sketch.marks().values())
    assert Panel().picture(sketch, sketcher.curve).std() > 10


@pytest.mark.parametrize("options", [{"robot": "xarm6", "mirrored": True}, {"fixed_camera": True}])
def test_a_point_of_the_image_is_placed_where_the_camera_would_see_it(options):
    rig, rng = SpatialRig(mount_seed=3, **options), np.random.default_rng(0)
    robot, offset = Robot(rig), np.array([0.03, -0.05])
    plane = SpatialArm(rig, robot).plane(robot.start)
    camera = scene_class(rig)(rig, robot, 1.0, rng, rng).camera
    seen = (np.array([plane.origin, plane.placed(offset)]) - camera[:3, 3]) @ camera[:3, :3]
    pixels = np.diff(rig.focal_length * seen[:, :2] / seen[:, 2:], axis=0)[0]
    shift = pixels * (-1 if rig.mirrored else 1, 1) * 2 * rig.half_view / FRAME_SHAPE[1]
    assert shift == pytest.approx(offset, rel=0.03)


def test_a_described_arm_knows_its_camera_only_from_a_link_that_the_joints_carry():
    robot = Robot(SpatialRig())
    cameras = ("camera_optical_frame", "link1", "elsewhere", None)
    known = [DescribedArm(robot.urdf, robot.joints, each).knows_camera for each in cameras]
    assert known == [True, False, False, False]
    skeleton = DescribedArm(robot.urdf, robot.joints[::-1]).skeleton(np.array([math.pi / 2, 0]))
    assert skeleton[2:, :2] == pytest.approx(np.array([[0.3, 0], [0.3, 0.25]]), abs=1e-6)


def test_the_error_curve_stays_short_and_keeps_the_gaps():
    curve = ErrorCurve()
    for time in range(5000):
        curve.add(100 + time, math.nan if 1000 <= time < 2000 else 2.0)
    times, errors = curve.points()
    assert len(times) <= 200
    assert np.isnan(errors[(times > 1050) & (times < 1950)]).all()
    assert errors[times > 2050] == pytest.approx(2)
