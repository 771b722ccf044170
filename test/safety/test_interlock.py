import pytest

from rq_learning.safety.interlock import Interlock


def tick(interlock, now, frames=True, learner="first"):
    if frames:
        interlock.heard_input("frames", now)
    if learner:
        interlock.heard_process("learner", learner, now)
    return interlock.may_move(now)


@pytest.fixture
def interlock():
    running = Interlock(["frames"], timeout=0.2, enabled=True, latching=True)
    assert tick(running, 0.0)
    return running


def test_a_short_outage_holds_the_arm_and_a_long_one_latches(interlock):
    assert [tick(interlock, step / 10, frames=False) for step in (1, 3)] == [True, False]
    assert tick(interlock, 0.4)
    for step in range(5, 70):
        tick(interlock, step / 10, frames=False)
    assert not tick(interlock, 7.0)
    assert "frames" in interlock.stop_reason


@pytest.mark.parametrize(("back_at", "instance"), [(0.6, "first"), (0.1, "second")])
def test_a_frozen_or_restarted_process_latches_until_enabled(interlock, back_at, instance):
    assert not tick(interlock, back_at, learner=instance)
    assert not tick(interlock, back_at + 0.1, learner=instance)
    interlock.enable(back_at + 0.1)
    assert tick(interlock, back_at + 0.2, learner=instance)


def test_enabling_during_an_outage_lapses(interlock):
    interlock.stop("stop was called")
    interlock.enable(10.0)
    for step in range(100, 160):
        tick(interlock, step / 10, frames=False)
    assert not tick(interlock, 16.0)


def test_enabling_at_the_start_waits_for_a_late_camera():
    interlock = Interlock(["frames"], timeout=0.2, enabled=True, latching=True)
    assert not any(tick(interlock, second, frames=False) for second in range(60))
    assert tick(interlock, 60)
