import math
import shutil
import subprocess

import pytest

from rq_learning import InputError
from rq_learning.robot.axis import Axis
from rq_learning.robot.urdf import described_axes
from rq_learning.safety.limits import LimitSettings, UnknownLimitsError

LIMIT = '<limit lower="-1" upper="2" velocity="3" effort="1"/>'
CLEAN = f"""<?xml version="1.0" encoding="utf-8"?>
<robot name="arm"><link name="base"/><link name="tip"/>
  <joint name="Elbow" type="revolute"><parent link="base"/><child link="tip"/>{LIMIT}</joint>
</robot>"""


def with_tag(text, kind="revolute", limit=LIMIT):
    return (
        CLEAN.replace("</robot>", f"{text}</robot>").replace("revolute", kind).replace(LIMIT, limit)
    )


def control(interface, **bounds):
    params = "".join(f'<param name="{name}"> {value} </param>' for name, value in bounds.items())
    return (
        f'<ros2_control><joint name="Elbow"><command_interface name="{interface}">{params}'
        "</command_interface></joint></ros2_control>"
    )


@pytest.mark.parametrize(
    "text",
    [
        "\n" + CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("<robot ", '<robot xmlns="http://www.ros.org" '),
        CLEAN.replace('"', "'").replace("'2'", "'+0.2e1'"),
        with_tag("<!-- ---- wrist -- <joint> ---- -->"),
        with_tag('<gazebo><sensor:camera name="a&b"/><script><uri>x</uri></script></gazebo>'),
        with_tag("<gazebo><![CDATA[ <joint> ]]></gazebo>"),
        with_tag('<transmission name="t"><joint name="Elbow"/></transmission>'),
    ],
)
def test_what_ros_reads_is_read(text, tmp_path):
    assert described_axes(text) == {"Elbow": Axis("Elbow", "rad", -1, 2, 3)}
    if shutil.which("check_urdf"):
        (tmp_path / "arm.urdf").write_text(text, encoding="utf-8")
        assert subprocess.run(["check_urdf", tmp_path / "arm.urdf"]).returncode == 0


@pytest.mark.parametrize("text", ["", "<robot>", CLEAN[:-20], CLEAN.replace('"2"', '"2,5"')])
def test_a_broken_description_is_refused(text):
    with pytest.raises(InputError, match="not a valid URDF"):
        described_axes(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (with_tag("", limit=LIMIT + '<safety_controller soft_upper_limit="1.5"/>'), (-1, 1.5, 3)),
        (with_tag("", limit=LIMIT + '<safety_controller k_velocity="1"/>'), (-1, 2, 3)),
        (with_tag(control("position", min=-0.5, max=9)), (-0.5, 2, 3)),
        (with_tag(control("velocity", min=-0.4, max=0.6)), (-1, 2, 0.4)),
        (with_tag(control("position", min=-4, max=5), "continuous"), (-4, 5, 3)),
        (with_tag("", "continuous", ""), (-math.inf, math.inf, math.inf)),
        (
            with_tag(control("position", min=1, max=2), limit='<limit velocity="0"/>'),
            (1, 2, math.inf),
        ),
    ],
)
def test_the_tightest_of_all_limits_holds(text, expected):
    axis = described_axes(text)["Elbow"]
    assert (axis.lower, axis.upper, axis.velocity) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (with_tag("", limit='<limit lower="0" upper="0" velocity="0"/>'), "runs from 0 to 0"),
        (CLEAN.replace("Elbow", "elbow"), r"has only \['elbow'\]"),
    ],
)
def test_unknown_limits_are_never_guessed(text, cause):
    with pytest.raises(UnknownLimitsError, match=cause):
        LimitSettings().limits(["Elbow"], described_axes(text))
    given = LimitSettings(lower_limits=[1], upper_limits=[2]).limits(
        ["Elbow"], described_axes(text)
    )
    assert (given.lower, given.upper) == (1, 2)


def test_parameters_only_narrow_the_description():
    described = described_axes(CLEAN)
    both = LimitSettings(lower_limits=[-3], upper_limits=[1], max_velocity=6).limits(
        ["Elbow"], described
    )
    assert both.table.ravel().tolist() == [-1, 1, 3, 10]
    with pytest.raises(InputError, match=r"no room.*-1 to 2 in the robot description, 2 to 3 in"):
        LimitSettings(lower_limits=[2], upper_limits=[3]).limits(["Elbow"], described)


def test_a_prismatic_joint_is_limited_in_metres():
    described = described_axes(with_tag("", "prismatic"))
    (axis,) = LimitSettings().limits(["Elbow"], described).axes
    assert (axis.unit, axis.velocity, axis.acceleration) == ("m", 0.1, 1)
    assert LimitSettings(max_velocity=0.05).limits(["Elbow"], described).velocity == 0.05
    named = LimitSettings(lower_limits=[0], upper_limits=[0.05], prismatic_joints=["lift"])
    assert named.limits(["lift"], {}).velocity == 0.1
