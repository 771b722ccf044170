"""`PlanningClusterQ` on every frame of a late camera, with measured positions."""

import math
from collections import deque

import numpy as np
import pytest
from gymnasium.spaces import Box

import rq_learning
from rq_learning import InputError, PlanningClusterQ
from rq_learning.learners.spaces import Spaces

TICK = 1 / 120  # [s]
NOISE = 0.0005  # [m]


def spaces(axes=2, half_view=0.1, reach=2.0, speed=0.9):
    high = np.array([half_view] * 2 + [reach] * axes)
    return Spaces(Box(-high, high, dtype=np.float64), Box(-speed, speed, (axes,), np.float64))


def swing(time):
    return 0.03 * math.sin(4 * time) * np.array([0.6, 0.8])


class Gantry:
    """Axes with an acceleration limit under a camera that is late, noisy, and drops frames."""

    def __init__(self, target=lambda _: np.zeros(2), axes=2, latency=0.05, delay=0.0, reach=2.0):
        self.rng, self.target, self.reach = np.random.default_rng(0), target, reach
        self.jacobian = 0.3 * np.linalg.qr(self.rng.normal(size=(axes, 2)))[0]
        self.joints, self.velocity = np.zeros(axes), np.zeros(axes)
        self.time, self.ticks, self.unit, self.seen = 0.0, 4, 1.0, None
        self.pictures = deque([self.error()], maxlen=round(latency / TICK) + 1)
        self.commands = deque([self.velocity] * (size := round(delay / TICK) + 1), maxlen=size)
        self.model = PlanningClusterQ(
            spaces(axes, reach=reach),
            goal={0: 0.0, 1: 0.0},
            positions=range(2, 2 + axes),
            period=4 * TICK,
            seed=0,
        )

    def error(self):
        return self.target(self.time) - self.joints @ self.jacobian

    def look(self):
        features = self.pictures[0] + self.rng.normal(0, NOISE, 2)
        return np.append(self.unit * features, self.joints)

    def run(self, seconds, hidden=False, frozen=False):
        """Return the mean error [mm]. `sent` and `poses` then hold each step's."""
        end, errors, self.sent, self.poses = self.time + seconds, [], [], []
        seen, state, duration = self.look() if self.seen is None else self.seen, None, None
        while self.time < end:
            if frozen:
                command, state = self.model.predict(seen, state, duration=duration)
            else:
                command = self.model.act(seen)
            ticks = self.ticks * (2 if self.rng.random() < 0.05 else 1)
            for _ in range(ticks):
                self.commands.append(command)
                change = (self.commands[0] - self.velocity).clip(-10 * TICK, 10 * TICK)
                self.velocity, self.time = self.velocity + change, self.time + TICK
                self.joints = self.joints + TICK * self.velocity
                self.pictures.append(self.error())
            before, seen, duration = seen, self.look(), ticks * TICK
            seen[:2] *= np.nan if hidden else 1
            if not frozen:
                self.model.observe(before, command, 0.0, seen, duration=duration)
            errors.append(np.linalg.norm(self.error()))
            self.sent.append(command)
            self.poses.append(self.joints)
        self.seen = seen
        return 1000 * np.mean(errors)


@pytest.mark.parametrize(("latency", "delay"), [(0.0, 0.0), (0.075, 0.0), (0.05, 0.1), (0.5, 0.0)])
def test_tells_the_cameras_latency_from_the_commands_delay(latency, delay):
    gantry = Gantry(lambda _: np.array([0.03, -0.02]), latency=latency, delay=delay)
    assert gantry.model.latency is None
    gantry.run(6)
    assert gantry.model.camera_latency == pytest.approx(latency, abs=0.006)
    assert gantry.model.latency == pytest.approx(latency + delay, abs=0.015)
    assert gantry.model.trouble is None
    assert gantry.run(1) < 1


def test_says_when_the_camera_is_too_late():
    gantry = Gantry(latency=0.8)
    while gantry.model.trouble is None and gantry.time < 5:
        gantry.run(0.1)
    assert "after 0.8" in gantry.model.trouble


def test_rests_on_a_resting_target_and_answers_when_it_moves():
    gantry = Gantry(lambda time: np.array([0.05 * max(time - 10, 0), 0.01]))
    gantry.run(7)
    assert gantry.run(3) < 1000 * NOISE
    assert np.sqrt(np.mean(np.square(gantry.sent))) < 0.005
    gantry.run(0.4)
    assert gantry.run(0.5) < 3


def test_predicts_a_swing_across_the_latency_and_an_occlusion():
    gantry = Gantry(swing, latency=0.1)
    gantry.run(8)
    assert gantry.run(2) < 1.2
    assert gantry.run(0.3, hidden=True) < 2.5
    assert gantry.model.predicted_features() == pytest.approx(gantry.error(), abs=0.004)
    gantry.run(1, hidden=True)
    assert np.isnan(gantry.model.predicted_features()).all()
    assert not gantry.sent[-1].any()


def test_a_smooth_motion_does_not_pass_for_a_turned_camera():
    gantry = Gantry(lambda time: 0.05 * np.array([math.sin(time), 1 - math.cos(time)]), latency=0)
    gantry.run(7)
    assert max(gantry.run(1) for _ in range(12)) < 1


def test_a_saved_policy_suits_another_rate_speed_range_and_unit(tmp_path):
    gantry = Gantry(swing)
    gantry.run(6)
    gantry.model.set_env(spaces(half_view=0.3, reach=1.0, speed=0.6), rescaled=True)
    gantry.model.save(tmp_path / "arm")
    gantry.model = rq_learning.load(tmp_path / "arm")
    gantry.model.set_env(spaces(half_view=0.5, speed=0.5), rescaled=True)
    gantry.ticks, gantry.unit, gantry.seen = 2, 5.0, None
    assert gantry.run(5, frozen=True) < 2.5
    assert np.abs(gantry.sent).max() <= 0.5


def test_a_wider_view_in_the_same_unit_keeps_the_jacobian():
    gantry = Gantry(swing)
    gantry.run(6)
    gantry.model.set_env(spaces(half_view=0.03))
    assert gantry.run(5, frozen=True) < 2.5


def test_the_goal_can_move():
    gantry = Gantry()
    gantry.run(3)
    gantry.model.set_goal({0: 0.04, 1: -0.02})
    gantry.run(1.5)
    assert gantry.error() == pytest.approx([0.04, -0.02], abs=0.002)
    for goal, message in [({0: 0.0}, "must name observations"), ({0: 1.0, 1: 0.0}, "between")]:
        with pytest.raises(InputError, match=message):
            gantry.model.set_goal(goal)
    assert gantry.model.settings.goal == {0: 0.04, 1: -0.02}


@pytest.mark.parametrize("axes", [2, 8])
def test_probes_move_no_axis_by_three_degrees(axes):
    gantry = Gantry(axes=axes)
    gantry.run(3)
    assert 0.005 < np.abs(gantry.poses).max() < math.radians(3)


def test_spare_axes_do_not_drift():
    gantry = Gantry(swing, axes=4)
    gantry.run(15)
    spare = np.linalg.svd(gantry.jacobian)[0][:, 2:]
    assert np.abs(gantry.poses[-30:] @ spare).max() < 0.02


def test_an_axis_at_its_limit_hands_its_work_to_the_others():
    gantry = Gantry(axes=5, reach=0.3)
    direction = gantry.jacobian[np.linalg.norm(gantry.jacobian, axis=1).argmax()]
    far = 0.34 * 0.3**2 * direction / (direction @ direction)  # the shortest move is 0.34 there
    gantry.target = lambda time: far * min(max(time - 3, 0) / 3, 1)
    gantry.run(8)
    assert 0.27 < np.abs(gantry.poses).max() < 0.3
    assert gantry.run(1) < 1.5


def test_bad_positions_and_durations_are_refused():
    for positions in [(2,), (2, 2), (1, 2), (2, 4)]:
        with pytest.raises(InputError, match="positions must name 2 different"):
            PlanningClusterQ(spaces(), goal={0: 0.0, 1: 0.0}, positions=positions)
    model = Gantry().model
    with pytest.raises(InputError, match="duration"):
        model.observe(np.zeros(4), np.zeros(2), 0.0, np.zeros(4), duration=math.inf)
    with pytest.raises(InputError, match="finite"):
        model.act([0, 0, np.nan, 0])
