"""The default learner at the camera's rate, behind the governor, on a camera that is late."""

import math

import numpy as np
import pytest
from offline_bench import Bench, Flaws

from rq_learning.sim.rig import Rig


def mean_error_mm(bench, duration):
    first = len(bench.errors)
    assert bench.run(duration) is None
    return 1000 * np.mean(bench.errors[first:])


def test_it_rests_on_a_resting_target_says_so_and_answers_when_that_moves():
    bench, commands = Bench(0, Rig(motion="still", rest_time=9)), []
    assert bench.run(6) is None
    while bench.time < 9:
        bench.tick()
        commands.append(bench.command)
    assert np.sqrt(np.mean(np.square(commands))) < 0.005
    assert bench.tracker.on_target
    assert np.mean(bench.errors[-60:]) < bench.rig.noise
    assert mean_error_mm(bench, 0.7) < 5
    assert not bench.tracker.on_target


def test_the_tolerance_decides_what_is_on_target():
    bench = Bench(0, Rig(motion="still"), tolerance=1e-5)
    assert bench.run(7) is None
    assert not bench.tracker.on_target


def test_it_follows_a_turntable_through_an_occlusion():
    bench = Bench(1, Rig(motion="turntable"))
    assert bench.run(10) is None
    see, bench.see = bench.see, lambda: np.full(2, math.nan)
    assert mean_error_mm(bench, 0.3) < 3  # standing still would average 10 mm
    bench.see = see
    assert mean_error_mm(bench, 1) < 3


@pytest.mark.parametrize("flaw", ["camera_delay", "command_delay"])
def test_it_copes_with_half_a_second_of_latency_and_stops_beyond(flaw):
    rig, prompt = Rig(target_speed=0.02), {"camera_delay": 0}
    bench = Bench(2, rig, Flaws(**prompt | {flaw: 0.48}))
    assert bench.run(12) is None
    assert mean_error_mm(bench, 5) < 15
    fault = Bench(2, rig, Flaws(**prompt | {flaw: 0.9})).run(20)
    assert "late" in fault.reason or "limit is" in fault.reason


def test_a_policy_survives_another_rate_top_speed_limits_and_half_view(tmp_path):
    policy = str(tmp_path / "arm.npz")
    first = Bench(3, policy=policy)
    assert first.run(15) is None
    first.store.save().result()
    limits = {"max_velocity": 0.5, "lower_limits": (-0.4, 0.1), "upper_limits": (3.0, 2.8)}
    rig = Rig(half_view=0.2, target_speed=0.04)
    second = Bench(3, rig, limits=limits, policy=policy, period=0.066, learning=False)
    see = Bench.see
    second.see = lambda: 2 * see(second)  # the same camera, with its half_view guessed anew
    second.late_views = type(second.late_views)(2 * each for each in second.late_views)
    assert second.run(4) is None
    assert mean_error_mm(second, 5) < 5
