import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rq_learning.envs.arm_tracking import ArmTrackingEnv
from rq_learning.experiments.bench import arm_runs
from rq_learning.servos.ibvs import square_points
from rq_learning.sim.spatial.lens import SQUARE
from rq_learning.sim.spatial.poses import pose


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.floats(-0.6, 0.6), min_size=5, max_size=5))
def test_a_squares_image_gives_its_corners_in_space(numbers):
    mark = pose((*numbers[:2], 0.5), numbers[2:])
    points = 0.08 * SQUARE @ mark[:3, :3].T + mark[:3, 3]
    if abs(mark[:3, 2] @ mark[:3, 3]) > 0.01:  # not edge on
        assert square_points(points[:, :2] / points[:, 2:], 0.08) == pytest.approx(points, abs=1e-6)


@pytest.mark.parametrize("rig", [{}, {"mirrored": True}, {"robot": "scara", "fixed_camera": True}])
def test_plain_ibvs_removes_the_error_at_its_gain(rig):
    ideal = {"pixel_noise": 0, "camera_latency": 0, "motor_acceleration": 1e6, "motion": "still"}
    env = ArmTrackingEnv(corners=True, displacement=(0.03, 0.1, 0.2), **ideal, **rig)
    observation, before = env.reset(seed=0)
    servo = arm_runs.controller_for(arm_runs.PLAIN, env, 0, {"gain": 0.3})
    after = env.step(servo.act(observation))[4]
    assert 30 * (1 - after["error"] / before["error"]) == pytest.approx(0.3, rel=0.1)


def test_prediction_halves_the_error_and_the_others_keep_the_marker():
    def error(name):
        return arm_runs.arm_run(name, {"robot": "xarm6"}, 0, 8, {})["error"]

    assert error(arm_runs.PREDICTING) < error(arm_runs.PLAIN) / 2
    assert np.max([error(arm_runs.MISCALIBRATED), error(arm_runs.BROYDEN)]) < 20
