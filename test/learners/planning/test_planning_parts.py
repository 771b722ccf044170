"""The goal planner's parts against independent calculations."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.optimize import lsq_linear

from rq_learning.learners.planning import costs, limits, motion_models
from rq_learning.learners.planning.change_detector import ChangeDetector
from rq_learning.learners.planning.horizon import horizon
from rq_learning.learners.planning.motors import Motors, respond
from rq_learning.learners.planning.solver import best_plan

SOME_MODELS = [motion_models.RESTING, 8, 20, 33, 44, 100]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(1, 8), st.integers(0, 1000))
def test_the_solver_agrees_with_bounded_least_squares(size, seed):
    rng = np.random.default_rng(seed)
    matrix, wanted = rng.normal(size=(size + 3, size)), 5 * rng.normal(size=size + 3)
    bounds = np.array([-rng.random(size), rng.random(size)])
    cost = costs.Cost(matrix.T @ matrix, -matrix.T @ wanted)
    found = best_plan([cost], [limits.Limit(np.eye(size), *bounds)])
    assert found == pytest.approx(lsq_linear(matrix, wanted, bounds, "bvls").x, abs=1e-6)


@pytest.mark.parametrize("model", SOME_MODELS)
def test_a_transition_is_the_exponential_of_the_dynamics(model):
    _, first, second = motion_models.POLES[model]
    dynamics = np.real([[0, 1, 0], [0, 0, 1], [0, -first * second, first + second]])
    forward, noise, _ = (each[..., model] for each in motion_models.transition(0.04))
    assert forward == pytest.approx(expm(0.04 * dynamics), abs=1e-9)
    twice = motion_models.transition(0.08)[1][..., model]
    assert twice == pytest.approx(forward @ noise @ forward.T + noise, rel=1e-3)


@pytest.mark.parametrize("model", SOME_MODELS)
def test_whitening_ends_with_the_kalman_filters_innovation_variance(model):
    steps = np.random.default_rng(0).integers(20, 70, 200) / 1000
    covariance = np.diag(motion_models.VAGUE[:, model])
    for step in steps:
        forward, noise, _ = (each[..., model] for each in motion_models.transition(step))
        covariance = forward @ covariance @ forward.T + noise
        variance = covariance[0, 0] + 1
        covariance -= np.outer(covariance[0], covariance[0]) / variance
    factor = np.linalg.cholesky(motion_models.change_covariance(model, np.cumsum(steps)))
    assert factor[-1, -1] ** 2 == pytest.approx(variance, rel=1e-3)


@pytest.mark.parametrize(("lag", "ramp"), [(0.05, 0.01), (0.001, 0.25), (0.03, 0.06)])
def test_a_motors_response_matches_small_steps(lag, ramp):
    levels = [0.2]
    for _ in range(10_000):
        levels.append(levels[-1] + 1e-5 * np.clip((-0.9 - levels[-1]) / lag, -1 / ramp, 1 / ramp))
    found = respond(np.array([0.2]), np.array([-0.9]), 0.1, lag, ramp)
    assert np.ravel(found) == pytest.approx([np.mean(levels), levels[-1]], abs=1e-3)


def test_a_plan_brakes_in_time_under_an_acceleration_limit():
    motors, jacobian, error, level = Motors(1, 0.7), np.eye(1), np.array([-0.2]), np.zeros(1)
    motors.ramp, errors = 0.25, []
    for _ in range(30):
        stages = horizon(motors, level, 1 / 30, 5)
        terms = [
            costs.tracking(stages, jacobian, np.tile(error, (5, 1))),
            costs.move_suppression(stages, jacobian, np.zeros((1, 1)), 0.1),
        ]
        speed = limits.speed(stages, np.array([[-1.0], [1.0]]), motors.ramp)
        command = best_plan(terms, [speed, limits.acceleration(stages, motors.ramp)])[:1]
        assert abs(command - level) <= 4 / 30 + 1e-6
        mean, level = motors.respond(level, command, 1 / 30)
        errors.append(error := error + mean / 30)
    assert max(errors) < 0.02
    assert abs(error) < 1e-3


@pytest.mark.parametrize(
    ("turn", "alarms"),
    [(np.eye(2), False), (1.1 * np.eye(2), False), (0 * np.eye(2), False), (-np.eye(2), True)],
    ids=["same", "misfit", "followed", "turned"],
)
def test_only_a_turn_raises_the_alarm(turn, alarms):
    rng, detector, verdicts = np.random.default_rng(0), ChangeDetector(2, 1), []
    for step in range(60):
        effect, noise = rng.normal(size=2), 0.3 * rng.normal(size=2) * (100 if step == 5 else 1)
        residual = noise + (effect @ turn - effect if step >= 45 else 0)
        detector.add(np.array([*effect, *residual, 0]), 0.1, np.zeros((2, 1, 1)), 0)
        verdicts.append(detector.changes_since_change(swaying=False) > 0)
    assert not any(verdicts[:45])
    assert any(verdicts) == alarms
