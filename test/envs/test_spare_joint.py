import numpy as np
import pytest

from rq_learning.envs.spare_joint import SpareJointEnv
from rq_learning.experiments.bench.bad_poses import SERVO, hazard_run


@pytest.mark.parametrize(("hazard", "loses"), [("none", False), ("glare", True), ("hiding", True)])
def test_only_a_hazard_makes_the_servo_lose_the_target(hazard, loses):
    result = hazard_run(SERVO, hazard, 0, [0, 500], {"posture": 0.5})
    assert bool(result["lost"]) == loses
    assert result["error_mm"] < 6


def test_the_cable_stops_the_shoulder_long_before_its_stated_limit():
    env = SpareJointEnv(hazard="cable")
    env.reset(seed=0)
    shoulder = [env.step(np.array([-0.8, 0, 0]))[0][2] for _ in range(30)]
    assert shoulder[0] > shoulder[-2] == shoulder[-1] > env.task.limits.lower[0] + 1
