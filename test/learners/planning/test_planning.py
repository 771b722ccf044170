"""`PlanningClusterQ`: its clusters, and what it learns at ten steps a second."""

import itertools
from collections import deque

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box
from scipy.optimize import nnls
from tasks import GOAL

from rq_learning import InputError, PlanningClusterQ
from rq_learning.learners.planning.model_clusters import ModelClusters
from rq_learning.learners.spaces import Spaces
from rq_learning.runs.evaluation import episode_returns, play, tracking_score
from rq_learning.tracking.task import TRACKING

NAVIGATION = "rq_learning/Navigation-v0"


def tracker(steps, rig=None, **options):
    env = gym.make(TRACKING, **(rig or {}))
    return PlanningClusterQ(env, goal=GOAL, seed=0, **options).learn(steps)


def error_mm(policy, rig=None):
    return tracking_score(policy, gym.make(TRACKING, **(rig or {})), episodes=3).error_mm


class Plant:
    """Three features in unlike units, moved by four lopsided actions, with no episodes."""

    unit = np.array([1e-3, 1.0, 1e4])

    def __init__(self, delay=0, rise=np.inf):
        self.rng = np.random.default_rng(0)
        self.gain = 0.05 * np.linalg.qr(self.rng.normal(size=(4, 3)))[0]
        self.error, self.drift, self.level = np.full(3, 0.2), np.zeros(3), np.zeros(4)
        self.late, self.rise = deque([np.zeros(4)] * delay), rise
        spaces = Spaces(Box(self.unit, 3 * self.unit, dtype=np.float64), Box(-2, 4, (4,)))
        self.model = PlanningClusterQ(spaces, goal=dict(enumerate(2.3 * self.unit)), seed=0)
        self.seen = (2.3 + self.error) * self.unit

    def run(self, steps, wander=0.005, false_readings=0.0):
        """Return the mean error, in half ranges."""
        total = 0.0
        for _ in range(steps):
            action = self.model.act(self.seen)
            self.late.append(action)
            wanted = self.late.popleft()
            self.drift = 0.9 * self.drift + wander * self.rng.normal(size=3)
            for _ in range(10):
                self.level += (wanted - self.level).clip(-self.rise / 10, self.rise / 10)
                self.error += (self.level @ self.gain + self.drift) / 10
            noise = 0.3 if self.rng.random() < false_readings else 0.0005
            seen = (2.3 + self.error + noise * self.rng.normal(size=3)) * self.unit
            self.model.observe(self.seen, action, 0.0, seen)
            self.seen, total = seen, total + np.linalg.norm(self.error)
        return total / steps


def test_clusters_grow_over_what_they_explain_and_contract_from_the_rest():
    clusters, row, inside = ModelClusters(2, 4, 1), np.ones(1), np.array([0.1, 0.1])
    for corner in [[0, 0], [0.5, 0], [0, 0.5]]:
        clusters.add(np.array(corner, float), row, surprise=1, radius=1)
    assert (len(clusters.hulls), clusters.hulls.holds(0, inside)) == (1, True)
    for _ in range(3):
        clusters.add(inside, row, surprise=50, radius=1)
    assert not clusters.hulls.holds(0, inside)
    assert clusters.hulls.nearest(inside) == (1, 0)


def test_merging_keeps_every_step():
    clusters = ModelClusters(1, 3, 1)
    for place in range(10):
        clusters.add(np.array([float(place)]), np.ones(1), surprise=1, radius=0.1)
    assert (len(clusters.hulls), clusters.moments.sum()) == (3, 10)


@pytest.mark.parametrize("positions", [None, (2, 3)])
@pytest.mark.parametrize(
    "rig", [{}, {"camera_yaw": 2.5, "mirrored": True}, {"motor_gains": [1, -0.8]}]
)
def test_tracks_after_15_steps(rig, positions):
    assert error_mm(tracker(15, rig, positions=positions), rig) < 10


def test_late_commands_with_and_without_state():
    class Forgetful:
        def predict(self, observation, **_):
            return model.predict(observation)

    rig = {"command_delay": 1}
    model = tracker(200, rig)
    assert error_mm(model, rig) < 10
    assert error_mm(Forgetful(), rig) < 25


def test_clusters_learn_a_gain_that_varies():
    rig = {"overhead": True}
    model = tracker(1000, rig, slopes=False)
    assert (
        error_mm(model, rig) < 6 < error_mm(tracker(1000, rig, slopes=False, max_clusters=1), rig)
    )
    regions = model.region_points()
    assert len(regions) > 3
    for corners in regions:
        # Clusters may overlap, so the one that answers need only hold the point as well.
        inside = corners.mean(axis=0)
        answering = regions[model.region_of(inside)]
        mix = np.vstack([answering.T, np.ones(len(answering))])
        assert nnls(mix, np.append(inside, 1))[1] < 1e-4
    assert model.value([0, 0, 1, 1]) > model.value([0.05, 0, 1, 1])


@pytest.mark.parametrize("angle", [0.8, np.pi])
def test_recovers_from_a_turned_camera(angle):
    model = tracker(200)
    model.env.unwrapped.turn_camera(angle)
    assert error_mm(model.learn(100), {"camera_yaw": angle}) < 7


@pytest.mark.parametrize(
    ("plant", "limit"), [({}, 0.012), ({"delay": 3}, 0.06), ({"rise": 1.0}, 0.025)]
)
def test_any_units_delay_and_acceleration(plant, limit):
    plant = Plant(**plant)
    plant.run(150)
    assert plant.run(100) < limit


def test_a_long_rest_and_false_readings_do_no_lasting_harm():
    plant = Plant()
    plant.run(150, false_readings=0.03)
    plant.run(100, wander=0)
    assert plant.run(500, wander=0) < 0.008
    assert plant.run(30) < 0.015


@pytest.mark.parametrize("move_limit", ["axis", "length"])
@pytest.mark.parametrize(("start", "goal"), [((50, 50), (350, 100)), ((400, 400), (400, 0))])
def test_navigates_after_three_episodes(start, goal, move_limit):
    env, fresh = (gym.make(NAVIGATION, start=start, goal=goal, move_limit=move_limit) for _ in "ab")
    model = PlanningClusterQ(env, goal=dict(enumerate(goal)), seed=0)
    for _ in range(3):
        model.learn(300, lambda step: not step.terminated)
    assert len(list(play(model, fresh, 0))) <= 1.2 * env.unwrapped.task.fewest_steps()


@pytest.mark.parametrize("goal", [{0: 0.0}, None])
@pytest.mark.parametrize(
    "options", [{}, {"memory": 0, "horizon": 1, "max_clusters": 1}, {"local_models": False}]
)
def test_actions_stay_in_bounds_on_senseless_data(goal, options):
    spaces, rng = Spaces(Box(-1, 1, (2,)), Box(1, 2, (2,))), np.random.default_rng(0)
    model = PlanningClusterQ(spaces, goal=goal, seed=0, **options)
    frozen, wild = np.zeros((40, 2)), 1e6 ** rng.normal(size=(60, 2)) * rng.normal(size=(60, 2))
    seen = np.vstack([frozen, wild])
    for before, after in itertools.pairwise(seen):
        action = model.act(before)
        assert action in spaces.action_space
        model.observe(before, action, after[0], after)


def test_swings_up_a_pendulum_without_a_goal():
    model = PlanningClusterQ(gym.make("Pendulum-v1"), seed=0).learn(1000)
    assert episode_returns(model, gym.make("Pendulum-v1"), episodes=3).mean() > -300
    assert model.value([1, 0, 0]) > model.value([-1, 0, 0])
    model.learn(2500)  # more training must not blur what it knows
    assert episode_returns(model, gym.make("Pendulum-v1"), episodes=3).mean() > -300


def test_finds_a_sparse_reward():
    model = PlanningClusterQ(gym.make("MountainCarContinuous-v0"), seed=1).learn(2000)
    assert episode_returns(model, gym.make("MountainCarContinuous-v0"), episodes=1) > 85


@pytest.mark.parametrize(
    ("shape", "goal", "message"),
    [
        ((2, 1), {2: 0.0}, "run from 0 to 1"),
        ((2, 1), {0: 3.0}, "between -1 and 1"),
        ((25, 1), None, "at most 24 dimensions"),
        ((20, 10), None, "at most 200"),
    ],
)
def test_refusals(shape, goal, message):
    with pytest.raises(InputError, match=message):
        PlanningClusterQ(Spaces(*(Box(-1, 1, (size,)) for size in shape)), goal=goal)
