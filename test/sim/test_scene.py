import numpy as np
import pytest

from rq_learning.sim.backend import KinematicArm
from rq_learning.sim.rig import Rig
from rq_learning.sim.scene import Scene


@pytest.mark.parametrize("period", [0.02, 0.1, 0.25])
def test_a_command_is_late_by_whole_periods_and_scaled_by_the_gains(period):
    rng = np.random.default_rng(0)
    scene = Scene(KinematicArm(Rig(command_delay=2, motor_gains=(2, -1))), period, rng, rng)
    start, moves = scene.arm.joints, []
    for _ in range(3):
        scene.command(np.array([0.1, 0.1]))
        scene.advance(period)
        moves.append(scene.arm.joints - start)
    assert np.array(moves) == pytest.approx(period * np.array([[0, 0], [0, 0], [0.2, -0.1]]))
