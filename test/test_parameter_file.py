import pytest

from rq_learning import InputError
from rq_learning.nodes.graph import plan_graph
from rq_learning.nodes.parameter_file import default_file
from rq_learning.nodes.parameters import NODE_SETTINGS, GuardSettings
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


def plan(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "arm.yaml").write_bytes(text.encode(encoding))
    return plan_graph(**{"sim": False, "params": tmp_path / "arm.yaml", **options})


def all_settings(graph):
    return [graph.settings(group) for group in NODE_SETTINGS.values()]


def test_the_shipped_file_is_current_and_changes_nothing():
    shipped = share_path("config/tracking.yaml")
    assert shipped.read_text(encoding="utf-8") == default_file(), "run `make config`"
    assert all_settings(plan_graph(params=shipped)) == all_settings(plan_graph())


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
        ("[a, b]", "[a]", "list of 2"),
        ("[a, b]", "[a, a]", "two different"),
        ("[a, b]", "[a, b", "line 3: expected"),
        ("guard", "/left/guard", "for namespace /left"),
        (CLEAN, "", "it is empty"),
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
