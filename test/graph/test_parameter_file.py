import dataclasses

import pytest
import yaml

from rq_learning import InputError
from rq_learning.graph.parameter_file import default_file
from rq_learning.graph.parameters import NODE_SETTINGS, FeatureExtractorSettings, GuardSettings
from rq_learning.graph.plan import plan_graph
from rq_learning.share import share_path

CLEAN = """\
/**:
  ros__parameters:
    joints: [a, b]
guard:
  ros__parameters:
    max_velocity: 1.0
    interface: trajectory
    lower_limits: [-1.0, -0.5]
    upper_limits: [2.0, 2.5]
"""
OTHER_NODES = """\
controller_manager:
  ros__parameters:
    update_rate: 100
    velocity_controller: {type: forward_command_controller/ForwardCommandController}
velocity_controller:
  ros__parameters:
    joints: [a, b, c]
"""
NESTED_ANCHORS = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)


def plan(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "arm.yaml").write_bytes(text.encode(encoding))
    return plan_graph(**{"sim": False, "params": tmp_path / "arm.yaml", **options})


def all_settings(graph):
    return [graph.settings(group) for group in NODE_SETTINGS.values()]


def test_the_shipped_file_is_current_and_changes_nothing():
    shipped = share_path("config/tracking.yaml")
    assert shipped.read_text(encoding="utf-8") == default_file(), "run `make config`"
    for arm in ({}, {"robot": "panda", "seed": 3}, {"fixed_camera": True}):
        assert all_settings(plan_graph(params=shipped, **arm)) == all_settings(plan_graph(**arm))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN.replace(".0", ""), "utf-8"),
        (CLEAN.replace("1.0\n", "1e0\n").replace("2.5", "'2.5'"), "utf-8"),
        (
            CLEAN.replace("guard", "/Guard").replace("max_v", "Max_V").replace("traj", "Traj"),
            "utf-8",
        ),
        (CLEAN.replace("/**", "learner") + "simulator:\n", "utf-8"),
        (CLEAN.replace("guard", "/**"), "utf-8"),
        (CLEAN.replace("guard", "---\nguard"), "utf-8"),
        (CLEAN.replace("guard", "/*"), "utf-8"),
        (CLEAN.replace("[a, b]", "[a, b]\n    max_velocity: 0.1"), "utf-8"),
        (CLEAN.replace("[a, b]", "[a, b]\n    robot_name: r2") + OTHER_NODES, "utf-8"),
        (CLEAN.replace("[a, b]", "&both [a, b]") + "learner: {joints: *both}", "utf-8"),
        (CLEAN + "/left/guard:\n  ros__parameters:\n    max_velocity: 0.1", "utf-8"),
    ],
)
def test_a_file_as_people_type_it_gives_the_clean_result(tmp_path, text, encoding):
    typed, clean = plan(tmp_path, text, encoding), plan(tmp_path, CLEAN)
    assert all_settings(typed) == all_settings(clean)
    assert "max_velocity:=1.0" in typed.parameter_arguments("guard")
    assert 'joints:=["a", "b"]' in typed.parameter_arguments("feature_extractor")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("max_velocity", "max_velocty", "did you mean 'max_velocity'"),
        ("guard", "gaurd", "did you mean 'guard'"),
        ("ros__", "ros_", "did you mean 'ros__parameters'"),
        ("guard", "learner", "parameter of guard, not of learner"),
        ("1.0\n", "50\n", "max_velocity must be between"),
        ("1.0\n", "0,5\n", "max_velocity must be a number"),
        ("1.0\n", ".nan\n", "max_velocity must be finite"),
        ("1.0\n", "1.0\n    max_velocity: 2\n", "line 7 repeats"),
        ("1.0\n", "1.0\n    joints: [b, a]\n", "joints is set twice"),
        ("1.0\n", "1.0\n    enable: true\n", "never by a file"),
        ("[a, b]", "[a]", "list of 1"),
        ("[a, b]", "[a, b, c, d, e, f, g, h, i]", "1 to 8 joints, not 9"),
        ("[a, b]", "[a, a]", "different joints"),
        ("[a, b]", "[a, b", "line 3: expected"),
        ("guard", "/left/guard", "for namespace /left"),
        (CLEAN, "", "it is empty"),
        (" 1.0\n", "\n", "max_velocity has no value"),
        ("1.0\n", "null\n", "max_velocity has no value"),
        (" [-1.0, -0.5]", "", "lower_limits has no value"),
        ("1.0\n", "1:30\n", "max_velocity must be a number"),
        ("1.0\n", "!!int one\n", "max_velocity must be a number"),
        ("1.0\n", "{a: 1}\n", "max_velocity must be a number"),
        ("[a, b]", "[a, b]\n    policy: 2027-13-01", "line 4: 2027-13-01 reads as a date"),
        ("[a, b]", "[a, b]\n    robot_name: r2", "unknown parameter 'robot_name'"),
        ("[a, b]", "&loop [*loop]", "nested more than"),
        ("[a, b]", "[a, b]\n/**: {ros__parameters: {joints: [b, a]}}", "repeats 'joints'"),
        pytest.param("1.0\n", "9" * 5000 + "\n", "must be finite", id="digits"),
        pytest.param("[a, b]", "[" * 600 + "]" * 600, "nested more than", id="brackets"),
        pytest.param(CLEAN, NESTED_ANCHORS, "more than 100,000 values", id="anchors"),
        pytest.param(CLEAN, OTHER_NODES, "unknown section", id="no node of ours"),
        (CLEAN, "just words", "must map node names"),
    ],
)
def test_a_mistake_is_named_in_one_line(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        plan(tmp_path, CLEAN.replace(old, new))
    assert "\n" not in str(refusal.value)


def test_a_section_for_one_arm_overrides_the_general_one(tmp_path):
    text = CLEAN + "".join(
        f"/{arm}/guard:\n  ros__parameters:\n    max_velocity: {speed}\n"
        for arm, speed in (("left", 0.2), ("right", 0.3))
    )
    assert plan(tmp_path, text, namespace="right").settings(GuardSettings).max_velocity == 0.3


def test_only_a_simulation_starts_enabled_and_it_is_kept_apart(tmp_path):
    real, simulated = plan(tmp_path, CLEAN), plan(tmp_path, CLEAN, sim=True)
    assert (real.namespace, real.settings(GuardSettings).enable) == ("/", False)
    assert (simulated.namespace, simulated.settings(GuardSettings).enable) == ("/sim", True)
    assert simulated.settings(GuardSettings).driver_topic == "velocity_controller/commands"


@pytest.mark.parametrize("typed", ["010", "10.0", "1e1", "0xA", "'010'", "+10"])
def test_a_number_means_what_it_shows(tmp_path, typed):
    graph = plan(tmp_path, f"feature_extractor: {{ros__parameters: {{aruco_id: {typed}}}}}")
    assert graph.settings(FeatureExtractorSettings).aruco_id == 10


@pytest.mark.parametrize(
    ("section", "namespace", "applies"),
    [
        ("/left/guard", "right", False),
        ("/left/**", "left/wrist", True),
        ("/*/guard", "left", True),
        ("/*/guard", "cell/left", False),
        ("/**/left/guard", "left", True),
        ("/**/left/*", "cell/left", True),
    ],
)
def test_sections_match_namespaces_as_in_ros(tmp_path, section, namespace, applies):
    text = CLEAN + f"{section}:\n  ros__parameters:\n    max_velocity: 0.2\n"
    speed = plan(tmp_path, text, namespace=namespace).settings(GuardSettings).max_velocity
    assert speed == (0.2 if applies else 1.0)


@pytest.mark.parametrize("sim", [False, True])
def test_what_ros2_param_dump_writes_repeats_the_run_but_enables_nothing(tmp_path, sim):
    running = plan(tmp_path, CLEAN, sim=sim, enable=True)
    own = {
        "qos_overrides": {"/parameter_events": {"publisher": {"depth": 1000}}},
        "start_type_description_service": True,
        "use_sim_time": False,
    }
    dumps = [
        {
            f"{running.namespace.rstrip('/')}/{node}": {
                "ros__parameters": dataclasses.asdict(running.settings(NODE_SETTINGS[node])) | own
            }
        }
        for node in running.nodes
    ]
    repeated = plan(tmp_path, "".join(map(yaml.safe_dump, dumps)), sim=sim)
    assert all_settings(repeated) == all_settings(plan(tmp_path, CLEAN, sim=sim))
