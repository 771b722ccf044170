"""The benchmark measures what it says, and runs with or without the deep learners."""

import csv
import math
import sys

import gymnasium as gym
import numpy as np
import pytest
from click.testing import CliRunner

from rq_learning.cli.__main__ import main
from rq_learning.cli.bench import bench
from rq_learning.experiments.bench import accuracy, gymnasium_tasks, race
from rq_learning.experiments.bench.arms import kept_spread
from rq_learning.experiments.bench.bump import bump_run
from rq_learning.experiments.bench.contenders import OURS, Contender
from rq_learning.experiments.bench.rigs import RANDOM, rig_options
from rq_learning.experiments.bench.servo_tuning import best_settings
from rq_learning.experiments.bench.suites import SUITES
from rq_learning.runs.evaluation import tracking_score
from rq_learning.sim.rig import Rig
from rq_learning.tracking.task import TRACKING


class StandStill:
    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        return np.zeros(2), None


def test_steps_after_a_loss_count_as_100_mm():
    env = gym.make(TRACKING, target_speed=1.0)
    assert tracking_score(StandStill(), env, episodes=3) == (pytest.approx(100), 3)


def test_an_arms_cell_counts_its_lost_runs_beside_the_others_spread():
    kept, lost = {"error": 2.0, "lost": False}, {"error": math.inf, "lost": True}
    assert kept_spread([kept, lost], "error", 1) == "2.0, 1 lost"
    assert kept_spread([lost, lost], "error", 1) == "2 lost"


def test_a_still_target_scores_its_distance():
    env = gym.make(TRACKING, target_speed=0)
    distances = [1000 * env.reset(seed=seed)[1]["error"] for seed in (5, 6)]
    assert tracking_score(StandStill(), env, 2, 5) == (pytest.approx(np.mean(distances)), 0)


def test_random_rigs_are_valid_varied_and_repeatable():
    rigs = [Rig(**rig_options(RANDOM, seed)) for seed in range(30)]
    assert len(set(rigs)) == 30
    assert {rig.command_delay for rig in rigs} == {0, 1}
    assert rigs[7] == Rig(**rig_options(RANDOM, 7))


def test_tuning_lowers_the_gain_for_late_commands():
    prompt, late = (best_settings("servo", {"command_delay": d}, 1, 10)["gain"] for d in (0, 2))
    assert late < 0.7 < 1.2 < prompt


def test_the_race_stops_at_the_first_pass_and_admits_a_miss():
    servo = Contender("servo", TRACKING, {}, 0)
    assert race.first_passing(servo, [2, 4, 8], lambda: servo.env.steps > 2)["steps"] == 4
    assert race.first_passing(servo, [2, 4, 8], lambda: False)["steps"] == math.inf


def test_a_turned_camera_defeats_the_calibrated_servo():
    result = bump_run("servo-ff", 0, {}, degrees=180, quick=True)
    assert result["steps"] == math.inf
    assert result["error_mm"] > 90
    assert result["lost"] > 0


def test_scoring_does_not_disturb_training():
    scored, plain = (Contender(OURS, TRACKING, {}, 0) for _ in range(2))
    tracking_score(scored.train_to(10).policy, scored.scoring_env, 1)
    actions = [each.train_to(20).policy.predict([0.01, 0, 1, 1])[0] for each in (scored, plain)]
    assert np.array_equal(*actions)


def test_every_suite_runs_without_the_deep_learners(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    monkeypatch.setattr(accuracy, "RIGS", (RANDOM,))
    monkeypatch.setattr(accuracy, "ABLATION_RIGS", (RANDOM,))
    monkeypatch.setattr(gymnasium_tasks, "TASKS", gymnasium_tasks.TASKS[2:4])
    arguments = ["bench", "--quick", "--seeds", "1", "--jobs", "1", "--out", str(tmp_path)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert "rq_learning[bench]" in result.output
    for name in SUITES:
        assert (tmp_path / f"{name}.md").read_text(encoding="utf-8") in result.output
        assert f"{name}  " in bench.help
    with (tmp_path / "race.csv").open() as file:
        assert {row["name"] for row in csv.DictReader(file)} == {OURS, "servo-rls"}
    assert (tmp_path / "curves.png").stat().st_size > 10_000


def test_a_misspelt_suite_is_named_before_anything_runs(tmp_path):
    result = CliRunner().invoke(main, ["bench", "race", "rigz", "--out", str(tmp_path / "out")])
    assert result.exit_code == 1
    assert "did you mean 'rigs'" in result.output
    assert not (tmp_path / "out").exists()


def test_deep_learners_see_the_last_actions_and_changes():
    pytest.importorskip("stable_baselines3")
    env = Contender("PPO + 2 steps", TRACKING, {}, 0).scoring_env
    views = [env.reset(seed=0)[0], env.step([0.1, 0.2])[0], env.step([0.3, 0.4])[0]]
    changes = np.diff(views, axis=0)[::-1, :2]
    assert views[2][4:] == pytest.approx([0.3, 0.4, 0.1, 0.2, *changes.ravel()], abs=1e-5)
    assert not env.reset()[0][4:].any()
