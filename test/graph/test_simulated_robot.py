"""What follows from `robot`."""

import pytest

from rq_learning import InputError
from rq_learning.graph.parameters import FeatureExtractorSettings, GuardSettings, LearnerSettings
from rq_learning.graph.plan import plan_graph
from rq_learning.share import share_path


@pytest.mark.parametrize(
    ("robot", "joints", "features"),
    [
        ("panda", 7, 6),
        ("five-joint", 5, 4),
        ("pan-tilt", 2, 2),
        (str(share_path("urdf/pan_tilt.urdf")), 2, 2),
    ],
)
def test_a_robot_brings_its_joints_a_marker_and_all_that_it_can_keep(robot, joints, features):
    graph = plan_graph(robot=robot)
    learner = graph.settings(LearnerSettings)
    assert (len(learner.joints), len(learner.features)) == (joints, features)
    assert graph.settings(FeatureExtractorSettings).target == "aruco"


def test_the_scara_gets_nothing_new():
    assert plan_graph(robot="scara").values.keys() == {
        "robot",
        "simulated",
        "enable",
        "simulated_arm",
    }


def test_the_users_choices_stand(caplog):
    three = ("panda_joint1", "panda_joint2", "panda_joint4")
    graph = plan_graph(robot="panda", joints=three, keep=["centre"], interface="position")
    assert graph.settings(LearnerSettings).joints == three
    assert graph.settings(LearnerSettings).keep == ("centre",)
    assert graph.settings(GuardSettings).interface == "position"
    assert not caplog.text


def test_a_real_arms_file_cannot_wire_a_simulated_one_to_it(caplog):
    hardware = {"joints": ["a", "b", "c"], "command_topic": "/arm/commands", "aruco_id": 7}
    graph = plan_graph(robot="xarm6", interface="trajectory", **hardware)
    assert graph.settings(GuardSettings).driver_topic == "velocity_controller/commands"
    assert len(graph.settings(GuardSettings).joints) == 6
    assert "ignores joints, interface, command_topic, aruco_id" in caplog.text


@pytest.mark.parametrize("run", [{"fixed_camera": True}, {"sim": False, "tool_aruco_id": 1}])
def test_a_fixed_camera_has_a_tool_mark_and_waits(run):
    graph = plan_graph(**run)
    assert graph.settings(FeatureExtractorSettings).tool_mark is not None
    assert graph.settings(LearnerSettings).when_lost == "wait"


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ({"robot": "pandas"}, "robot must be one of"),
        ({"robot": "panda", "sim": False}, "simulated arm"),
        ({"robot": "panda", "motion": "swing"}, "moves as one of"),
        ({"robot": "panda", "algorithm": "servo"}, "only the SCARA"),
        ({"robot": "pan-tilt", "algorithm": "servo-ff"}, "only the SCARA"),
        ({"robot": str(share_path("urdf/pan_tilt.urdf")), "joints": ["tlt"]}, "'tilt'"),
        ({"sim": False, "tool_hue": 350}, "or more from hue"),
        ({"sim": False, "target": "aruco", "tool_aruco_id": 0}, "must differ"),
        ({"sim": False, "tool_hue": 120, "tool_aruco_id": 1}, "not both"),
    ],
)
def test_a_mistake_is_refused_before_anything_starts(run, cause):
    with pytest.raises(InputError, match=cause):
        plan_graph(**run)
