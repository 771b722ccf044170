import json
import math

import gymnasium as gym
import numpy as np
import pytest

import rq_learning
from rq_learning.robot.axis import Axis
from rq_learning.runs.plots.policy_slice import PolicySlice
from rq_learning.tracking.policy_task import task_of
from rq_learning.tracking.task import TRACKING, Task
from rq_learning.vision.features import Feature

TASK = Task(
    (Feature("dPx", "m", 0.02, 0.1), Feature("angle", "rad", 3.0, math.pi, wraps=True)),
    (Axis("lift", "m", 0, 0.2, 0.1), Axis("pan", velocity=1), Axis("tilt", "rad", -1, 1, 1)),
    0.05,
)


def test_the_description_is_strict_json_and_gives_the_task_back():
    assert Task.from_description(json.loads(json.dumps(TASK.described(), allow_nan=False))) == TASK


def test_names_and_sizes_follow_the_description():
    assert TASK.names == ("dPx", "angle", "theta1", "theta2", "theta3")
    assert TASK.labels == ("dPx [m]", "angle [rad]", "lift [m]", "pan [rad]", "tilt [rad]")
    observations, actions = TASK.spaces
    assert observations.high == pytest.approx([0.1, math.pi, 0.2, math.tau, 1])
    assert actions.high == pytest.approx([0.1, 1, 1])


def test_errors_are_from_the_goal_and_go_the_short_way_round():
    observation = np.array([0.05, -3.0, 0, 0, 0])
    assert TASK.offset(observation) == pytest.approx([0.03, math.tau - 6])
    assert TASK.error(observation) == pytest.approx([0.3, 2 - 6 / math.pi])


def test_the_envs_task_reaches_the_policy_file_and_its_plot(tmp_path):
    env = gym.make(TRACKING, half_view=0.2)
    rq_learning.RegionQ(env, seed=0).learn(5).save(tmp_path / "arm.npz")
    model = rq_learning.load(tmp_path / "arm.npz")
    assert task_of(model) == env.unwrapped.task
    assert PolicySlice(model, None, {}).label(2) == "joint1 [rad]"
