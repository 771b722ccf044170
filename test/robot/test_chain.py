import math
from pathlib import Path

import numpy as np
import pybullet_data
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rq_learning.errors import InputError
from rq_learning.robot.chain import Chain, moving_joints
from rq_learning.robot.scara import JOINTS, scara_urdf
from rq_learning.twists import LEVER, Twists

PANDA = (Path(pybullet_data.getDataPath()) / "franka_panda/panda.urdf").read_text()
ODD = """
<robot name="odd"><!-- a -- b -->
  <link name="a"><visual><geometry><mesh filename="package://no.dae"/></geometry></visual></link>
  <joint name="slide" type="prismatic"><parent link="a"/><child link="b"/>
    <origin rpy="0.3 0.2 0.1"/><axis xyz="0 0 -2"/><limit lower="0" upper="0.1"/></joint>
  <joint name="idle" type="continuous"><parent link="b"/><child link="c"/>
    <origin xyz="0.1 0 0"/></joint>
  <joint name="spin" type="continuous"><parent link="c"/><child link="d"/>
    <origin xyz="0 0.2 0"/></joint>
  <joint name="near" type="fixed"><parent link="d"/><child link="lens"/></joint>
  <joint name="far" type="fixed"><parent link="d"/><child link="tip"/>
    <origin xyz="0 0 0.3" rpy="1 2 3"/></joint>
  <joint name="other" type="continuous"><parent link="a"/><child link="e"/></joint>
</robot>"""
CHAINS = [Chain(PANDA, moving_joints(PANDA)), Chain(ODD, ["spin", "slide"])]


def test_the_scaras_tool_is_where_trigonometry_puts_it():
    chain = Chain(scara_urdf((0.3, 0.2)), JOINTS)
    assert chain.tool == "camera_optical_frame"
    assert chain.pose(np.array([math.pi / 2, -math.pi / 2]))[:2, 3] == pytest.approx([0.2, 0.3])


def test_the_longest_chain_ends_before_the_fingers_and_the_tool_is_its_far_end():
    assert moving_joints(PANDA) == tuple(f"panda_joint{n}" for n in range(1, 8))
    assert moving_joints(ODD, ["spin"]) == ("slide", "idle", "spin")
    assert [chain.tool for chain in CHAINS] == ["panda_grasptarget", "tip"]
    flange = Chain(PANDA, moving_joints(PANDA), "panda_link8").pose(np.zeros(7))
    assert flange[:3, 3] == pytest.approx([0.088, 0, 0.926], abs=1e-6)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from(CHAINS), st.lists(st.floats(-4, 4), min_size=7, max_size=7))
def test_the_jacobian_is_the_poses_derivative(chain, positions):
    positions, step = np.array(positions[: len(chain.joints)]), 1e-4
    for column, move in zip(chain.jacobian(positions).T, np.eye(len(positions)), strict=True):
        before, after = chain.pose(positions - step * move), chain.pose(positions + step * move)
        turn = Rotation.from_matrix(after[:3, :3] @ before[:3, :3].T).as_rotvec()
        change = np.append(after[:3, 3] - before[:3, 3], turn)
        assert column == pytest.approx(change / (2 * step), abs=1e-5)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.sampled_from(CHAINS), st.lists(st.floats(-4, 4), min_size=7, max_size=7))
def test_the_screws_give_the_tools_twists_and_their_derivatives(chain, positions):
    twists, positions = Twists(chain.screws()), np.array(positions[: len(chain.joints)])
    here, turn = twists.at(positions), chain.pose(positions)[:3, :3]
    in_root = np.hstack([LEVER * here[:, :3] @ turn.T, here[:, 3:] @ turn.T])
    assert in_root == pytest.approx(chain.jacobian(positions).T, abs=1e-5)
    changes = [twists.at(positions + move) - here for move in 1e-6 * np.eye(len(positions))]
    assert twists.derivatives(here) == pytest.approx(np.stack(changes, axis=1) / 1e-6, abs=1e-4)


@pytest.mark.parametrize(
    ("urdf", "joints", "message"),
    [
        (ODD, ["spin", "other"], "one chain"),
        (ODD, ["spun"], "did you mean 'spin'"),
        (ODD.replace("0 0.2 0", "0 ${y} 0"), ["spin"], "origin of spin is not three numbers"),
        (ODD.replace("0 0 -2", "0 0 0"), ["slide"], "no direction"),
        (ODD.replace('parent link="a"', 'parent link="d"'), ["spin"], "loop"),
        ("<robot/>", [], "no single chain"),
    ],
)
def test_a_description_without_that_chain_is_refused(urdf, joints, message):
    with pytest.raises(InputError, match=message):
        Chain(urdf, joints)
