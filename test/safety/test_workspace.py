"""Whatever is asked of the arm, its tool keeps to the speed and stays in the box."""

from collections import deque

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rq_learning import InputError
from rq_learning.graph.parameters import GuardSettings
from rq_learning.safety.governor import Governor
from rq_learning.sim.spatial.robots import Robot
from rq_learning.sim.spatial.settings import SpatialRig

TICK = 0.02  # [s]
ROBOTS = {name: Robot(SpatialRig(robot=name)) for name in ("panda", "xarm6", "five-joint")}


def tool_path(robot, wanted, ticks, late=0, joints=None, **parameters):
    """Return the tool's places while `wanted(tick, positions)` is asked of the governor."""
    guard = GuardSettings(joints=joints or robot.joints, tool_link=robot.chain.tool, **parameters)
    governor = Governor(guard.limits(guard.joints, {axis.name: axis for axis in robot.axes}))
    workspace = governor.drive.workspace = guard.workspace(robot.urdf, guard.joints)
    ours = [robot.joints.index(name) for name in guard.joints]
    workspace.held = robot.start[[robot.joints.index(name) for name in workspace.held_joints]]
    positions, commands, places = robot.start.copy(), deque([0.0] * late), []
    for tick in range(ticks):
        places.append(robot.chain.pose(positions)[:3, 3])
        commands.append(governor.step(wanted(tick, positions), positions[ours], TICK, TICK))
        positions[ours] += TICK * commands.popleft()
    assert governor.fault is None
    return np.array(places)


def along(robot, direction):
    return lambda _, joints: np.linalg.pinv(robot.chain.jacobian(joints)[:3]) @ direction


def speeds(places):
    return np.linalg.norm(np.diff(places, axis=0), axis=1) / TICK


@settings(max_examples=20, phases=[Phase.generate])
@given(
    name=st.sampled_from(list(ROBOTS)),
    asked=st.lists(st.lists(st.floats(-3, 3), min_size=7, max_size=7), min_size=1, max_size=4),
    reach=st.floats(0.03, 0.3),
    speed=st.floats(0.05, 0.5),
    late=st.integers(0, 5),
)
def test_no_commands_break_the_limits(name, asked, reach, speed, late):
    robot = ROBOTS[name]
    commands = np.array(asked)[:, : len(robot.joints)]
    places = tool_path(
        robot,
        lambda tick, _: commands[tick * len(commands) // 160],
        160,
        late,
        box_reach=reach,
        max_tool_speed=speed,
    )
    assert np.abs(places - places[0]).max() <= reach
    assert speeds(places).max() <= speed


def test_the_defaults_let_the_tool_use_nearly_all_that_they_allow():
    robot = ROBOTS["panda"]
    places = tool_path(robot, along(robot, [0, 1, 0]), 150)
    assert 0.23 < speeds(places).max() <= 0.25
    assert 0.28 < places[-1, 1] - places[0, 1] <= 0.3


def test_the_tool_slides_along_a_table():
    robot = ROBOTS["xarm6"]
    table = robot.chain.pose(robot.start)[2, 3] - 0.04
    places = tool_path(robot, along(robot, [0, 0.1, -0.1]), 100, box_lower=[-9, -9, table])
    assert table < places[:, 2].min() < table + 0.015
    assert places[-1, 1] - places[0, 1] > 0.15


@pytest.mark.parametrize(("way", "least", "most"), [(-1, -0.001, 0.001), (1, 0.08, 0.11)])
def test_a_tool_that_starts_below_the_table_can_only_rise(way, least, most):
    robot = ROBOTS["xarm6"]
    table = robot.chain.pose(robot.start)[2, 3] + 0.05
    places = tool_path(robot, along(robot, [0, 0, 0.1 * way]), 50, box_lower=[-9, -9, table])
    assert least < places[-1, 2] - places[0, 2] < most


def test_joints_that_are_not_driven_count_where_they_stand():
    robot = ROBOTS["panda"]
    three = robot.joints[:3]
    places = tool_path(robot, lambda *_: np.array([0.8, 0.4, 0]), 120, joints=three, box_reach=0.1)
    assert 0.08 < np.abs(places - places[0]).max() <= 0.1
    assert speeds(places).max() <= 0.25


def test_a_box_without_room_and_an_unknown_tool_are_refused():
    with pytest.raises(InputError, match="must lie below box_upper"):
        GuardSettings(box_lower=[0, 0, 1], box_upper=[1, 1, 0.5])
    robot = ROBOTS["panda"]
    with pytest.raises(InputError, match="did you mean 'panda_hand'"):
        GuardSettings(tool_link="panda_hnd").workspace(robot.urdf, robot.joints)
