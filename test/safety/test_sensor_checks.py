"""Each kind of fault stops the arm, soon and near, and teaches nothing; sound rigs never stop."""

import math

import numpy as np
import pytest
from offline_bench import TICK, Bench, Flaws, sound_bench

from rq_learning.sim.rig import Rig

WARM_UP = 5.0  # [s]
seeds = pytest.mark.parametrize("seed", [0, 1])


def tracking_bench(seed, **options):
    bench = Bench(seed + 1, Rig(camera_yaw=seed, target_speed=0.06), **options)
    assert bench.run(WARM_UP) is None
    assert bench.tracker.state == "learning"
    return bench


def travel_until_rest(bench, patience):
    """Return the fault, how long it took [s], and the furthest that a joint went [rad]."""
    start, first, since = bench.joints, len(bench.poses), bench.time
    learned = bench.store.model.num_timesteps
    fault = bench.run(patience)
    assert fault is not None
    took = bench.time - since
    assert 0 <= bench.store.model.num_timesteps <= learned + 1
    bench.coast()
    return fault, took, np.abs(np.array(bench.poses[first:]) - start).max()


@pytest.mark.parametrize("seed", range(8))
def test_a_sound_rig_is_never_stopped(seed):
    bench = sound_bench(seed)
    assert bench.run(12) is None
    assert np.ptp(bench.poses, axis=0).max() > 0.02


def test_a_steady_sway_is_no_outside_motion():
    bench = Bench(0, flaws=Flaws(command_delay=0.05, lag=0.05))
    bench.tracker.step = lambda *_: np.array([0.08 + 0.7 * math.sin(8.2 * bench.time), 0])
    assert bench.run(12) is None
    assert np.ptp(bench.poses, axis=0)[0] > 0.6


def test_a_lagging_drive_with_backlash_stops_short_of_its_limit():
    bench = Bench(0, flaws=Flaws(lag=0.2, acceleration=5, backlash=0.02))
    bench.tracker.step = lambda *_: np.array([0, 0.87])
    assert bench.run(6) is None
    assert 0.005 < bench.limits.upper[1] - np.max(bench.poses, axis=0)[1] < 0.06


@pytest.mark.parametrize(
    ("top_speed", "dead_band", "command"),
    [(0.2, 0.075, lambda _: 0.07), (0.87, 0, lambda time: 0.12 if time % 1 < 0.07 else -0.009)],
    ids=["within the dead band", "a lopsided dither"],
)
def test_commands_that_rightly_move_nothing_are_no_stall(top_speed, dead_band, command):
    flaws = Flaws(dead_band=dead_band, backlash=0.02)
    bench = Bench(0, flaws=flaws, limits={"max_velocity": top_speed})
    bench.tracker.step = lambda *_: np.array([command(bench.time), 0])
    assert bench.run(20) is None


def test_a_target_that_outruns_the_arm_is_no_fault():
    bench = Bench(0, Rig(half_view=1.0, target_speed=0.6), limits={"max_velocity": 0.3})
    assert bench.run(30) is None
    assert max(bench.errors) > 0.2


def test_a_chase_at_top_speed_keeps_the_target_in_view():
    bench = Bench(0, Rig(motion="still", rest_time=1e6), Flaws(camera_delay=0))
    assert bench.run(4) is None
    step, ball = 0.86 * TICK, bench.target
    turn = np.array([[math.cos(step), -math.sin(step)], [math.sin(step), math.cos(step)]])
    ball.advance = lambda _: setattr(ball, "position", turn @ ball.position)  # round the base
    assert bench.run(2) is None
    assert max(bench.errors[-60:]) < 0.085  # the tether alone lets it get 0.11 m ahead


@seeds
def test_frozen_joint_states_stop_the_arm(seed):
    bench = tracking_bench(seed)
    bench.read = lambda frozen=bench.reading: frozen
    bench.target.velocity = np.array([0.1, -0.1])
    fault, took, _ = travel_until_rest(bench, 5)
    assert "frozen" in fault.reason
    assert fault.reason.startswith("joint")
    assert took < 1.3


@seeds
@pytest.mark.parametrize("joint", [0, 1])
def test_a_stalled_joint_is_named(seed, joint):
    bench = tracking_bench(seed)
    bench.drive = lambda command, drive=bench.drive: drive(command) * (np.arange(2) != joint)
    fault, _, _ = travel_until_rest(bench, 10)
    assert fault.reason.startswith(f"joint{joint + 1} did not move")


@seeds
@pytest.mark.parametrize("warm", [False, True])
def test_an_arm_that_is_jogged_stops(seed, warm):
    bench = tracking_bench(seed) if warm else Bench(seed)
    bench.drive = lambda command: np.array([0.3, -0.2])
    fault, took, _ = travel_until_rest(bench, 5)
    assert "something else moves" in fault.reason
    assert took < 4


@seeds
@pytest.mark.parametrize("wrong", [lambda true: 0 * true, lambda true: true + np.array([0, 0.4])])
def test_a_jump_in_the_readings_stops_the_arm_at_once(seed, wrong):
    bench = tracking_bench(seed)
    bench.read = lambda: wrong(bench.joints)
    fault, took, _ = travel_until_rest(bench, 1)
    assert "jumped" in fault.reason
    assert took < 0.05


def repeated_picture(bench):
    picture = bench.see()
    return lambda: picture


def spot_on_the_lens(bench):
    return lambda: bench.rng.normal([0.06, -0.03], 0.0005)


def ball_in_the_gripper(bench):
    return lambda: bench.rng.normal([0.004, 0.01], 0.001)


def camera_on_a_tripod(bench):
    return lambda: np.tanh(5 * (bench.target.position - (0, 0.38))) / 11


@seeds
@pytest.mark.parametrize("warm", [False, True])
@pytest.mark.parametrize("camera", [repeated_picture, spot_on_the_lens, ball_in_the_gripper])
def test_a_target_that_stays_put_in_the_image_stops_the_arm(seed, warm, camera):
    bench = tracking_bench(seed) if warm else Bench(seed)
    bench.see = camera(bench)
    fault, _, travel = travel_until_rest(bench, 20)
    assert "no effect on the target" in fault.reason
    assert travel < 0.4


@seeds
@pytest.mark.parametrize("algorithm", ["cq-plan", "cq"])
def test_a_camera_that_is_not_on_the_arm_stops_it(seed, algorithm):
    bench = Bench(seed, algorithm=algorithm)
    bench.see = camera_on_a_tripod(bench)
    fault, _, travel = travel_until_rest(bench, 20)
    assert "not on the arm" in fault.reason
    assert travel < 0.4


@seeds
@pytest.mark.parametrize("chance", [0.03, 0.15])
def test_specks_do_not_prolong_the_search(seed, chance):
    bench = tracking_bench(seed)
    start, first = bench.joints, len(bench.poses)
    bench.see = lambda: (
        bench.rng.uniform(-0.1, 0.1, 2) * (1 if bench.rng.random() < chance else math.nan)
    )
    assert bench.run(10.5) is None
    rested = len(bench.poses) + 20
    assert bench.run(15) is None
    assert bench.tracker.state == "target lost"
    assert np.ptp(bench.poses[rested:], axis=0).max() < 1e-6
    assert np.abs(np.array(bench.poses[first:]) - start).max() < 0.45


def test_a_wrap_of_the_reported_angle_changes_nothing():
    plain, wrapped = (Bench(3, flaws=Flaws(encoder_step=2**-20)) for _ in range(2))
    wrapped.read = lambda read=wrapped.read: (read() - 1.3) % math.tau + 1.3 - math.tau
    for bench in (plain, wrapped):
        assert bench.run(20) is None
    assert (np.ptp(np.sign(np.array(plain.poses) - 1.3), axis=0) > 0).any()
    assert np.array(wrapped.poses) == pytest.approx(np.array(plain.poses), abs=0.02)
