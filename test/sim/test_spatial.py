import math
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rq_learning.errors import InputError
from rq_learning.share import share_path
from rq_learning.sim.spatial import lens
from rq_learning.sim.spatial.robots import Robot
from rq_learning.sim.spatial.scene import scene_class
from rq_learning.sim.spatial.settings import SpatialRig
from rq_learning.vision.detection import make_detector
from rq_learning.vision.settings import DetectorSettings

FRAME = 1 / 30
PANDA = Robot(SpatialRig(robot="panda"))
RESTING = {"robot": "pan-tilt", "motion": "still", "displacement": (0, 0, 0), "pixel_noise": 0}


def scene_of(seed=0, arm=None, positional=False, **options):
    rig = SpatialRig(mount_seed=seed, **options)
    rngs = map(np.random.default_rng, (seed, seed + 1))
    return scene_class(rig)(rig, arm or Robot(rig), FRAME, *rngs, positional)


def run(scene, command, frames):
    scene.command(np.array(command, float))
    for _ in range(frames):
        scene.advance(FRAME)


@pytest.mark.parametrize(
    ("robot", "count"),
    [("panda", 7), ("iiwa", 7), ("xarm6", 6), ("five-joint", 5), ("pan-tilt", 2)],
)
def test_each_robot_starts_with_the_marker_at_its_goal_and_finds_its_meshes(robot, count):
    scene = scene_of(robot=robot)
    assert len(scene.robot.joints) == count
    assert scene.corners[0] == pytest.approx(lens.MIDDLE + lens.SQUARE[:, :2] * 560 * 0.08 / 0.3)
    assert robot == "pan-tilt" or scene.camera[2, 2] < -0.7  # it looks down
    meshes = ElementTree.fromstring(scene.robot.urdf).iterfind("link/visual/geometry/mesh")
    assert all(mesh.get("filename").startswith("file:///") for mesh in meshes)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_the_detector_finds_a_displaced_marker_where_it_is(seed):
    scene = scene_of(seed, PANDA, robot="panda", motion="still", pixel_noise=0)
    detector = make_detector(DetectorSettings(target="aruco"))
    assert detector.find(scene.frame()).corners == pytest.approx(scene.corners[0], abs=1.5)
    assert detector.find(scene.frame(hidden=True)) is None


def test_a_fixed_camera_sees_the_target_and_the_tool():
    scene = scene_of(fixed_camera=True, pixel_noise=0)
    for hue, corners in zip((0, 120), scene.corners, strict=True):
        found = make_detector(DetectorSettings(hue=hue)).find(scene.frame())
        assert found.centre == pytest.approx(corners.mean(axis=0), abs=2)


def test_frames_are_late_and_commands_are_late_and_scaled():
    scene = scene_of(
        command_delay=1,
        camera_latency=2 * FRAME,
        motor_gains=(-0.5, 1),
        motor_acceleration=1e6,
        **RESTING,
    )
    run(scene, (0.3, 0.3), 4)
    assert scene.arm.joints == pytest.approx([-0.015, 0.03], abs=1e-6)
    then = scene.corners
    run(scene, (0.3, 0.3), 2)
    assert scene.sighting() == pytest.approx(then)


def test_a_hobby_servo_goes_in_steps_and_has_play():
    scene = scene_of(positional=True, servo_step=0.01, backlash=0.02, **RESTING)
    run(scene, (0.104, 9), 20)
    assert scene.arm.joints == pytest.approx([0.1, 1.4])
    run(scene, (0.09, 1.3), 5)
    assert scene.arm.links == pytest.approx([0.09, 1.31])


def test_encoders_may_be_read_less_often_than_frames_come():
    scene, readings = scene_of(joint_state_rate=20, **RESTING), set()
    for _ in range(30):
        run(scene, (0.1, 0), 1)
        readings.add(scene.arm.joints[0])
    assert len(readings - {0}) == 20


def test_the_marker_wanders_at_its_speed_and_roams_far():
    wander, roam = (scene_of(0, PANDA, robot="panda", motion=m).target for m in ("wander", "roam"))
    places = []
    for _ in range(2000):
        wander.advance(0.1)
        roam.advance(0.1)
        places.append((wander.position, roam.position))
    assert np.diff(places, axis=0)[:, 0].std() / 0.1 == pytest.approx(0.03, rel=0.15)
    assert np.ptp(places, axis=0)[1].max() > 0.7


def test_a_recorded_path_is_scaled_and_played_there_and_back(tmp_path):
    (tmp_path / "path").write_text(f"# a path\n5 1 1 1 0 0 0 1\n6 1.2 1 1 0 0 {math.tan(0.2)} 1\n")
    scene = scene_of(robot="pan-tilt", motion=str(tmp_path / "path"), path_scale=0.5)
    home = scene.marker
    scene.advance(1)
    assert np.linalg.solve(home, scene.marker)[0] == pytest.approx([0.98, -0.199, 0, 0.1], abs=1e-3)
    scene.advance(1)
    assert scene.marker == pytest.approx(home)


def test_a_users_file_gets_a_start_and_a_camera_that_looks_away_from_the_arm(tmp_path):
    text = share_path("urdf/pan_tilt.urdf").read_text()
    (tmp_path / "head.urdf").write_text(text.replace("-1.5707963268 0 -", "1.5707963268 0 -"))
    scene = scene_of(robot=str(tmp_path / "head.urdf"), mount_tilt=0)
    assert scene.robot.joints == ("pan", "tilt")
    assert scene.camera[:3, 2] == pytest.approx(-scene.tool[:3, 2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"robot": "pandas"}, "robot must be one of"),
        ({"robot": "panda", "fixed_camera": True}, "for the SCARA"),
        ({"robot": "pan-tilt", "start_positions": (0, 3)}, "within the limits"),
        ({"robot": "pan-tilt", "start_positions": (0, 0, 0)}, "within the limits"),
        ({"robot": "pan-tilt", "motion": "dance"}, "motion must be one of"),
        ({"robot": "pan-tilt", "motion": __file__}, "two or more lines"),
        ({"robot": "pan-tilt", "motion": "still", "marker_size": 1}, "does not fit"),
    ],
)
def test_a_bad_rig_is_named(options, message):
    with pytest.raises(InputError, match=message):
        scene_of(**options)
