import csv
import math

import gymnasium as gym
import pytest
from click.testing import CliRunner

from rq_learning.cli.__main__ import main
from rq_learning.experiments import region_paper, voronoi_paper
from rq_learning.experiments.region_paper import departures, runs, tracking, variants


def reproduce(*arguments):
    return CliRunner().invoke(main, ["reproduce", *map(str, arguments)])


def test_help_lists_every_experiment():
    listed = [line.split()[0] for line in reproduce("--help").output.splitlines() if line.strip()]
    assert {*region_paper.EXPERIMENTS, *voronoi_paper.EXPERIMENTS} <= set(listed)


def test_a_misspelt_experiment_is_named(tmp_path):
    result = reproduce("navigaton", "--out", tmp_path)
    assert result.exit_code != 0
    assert "did you mean 'navigation'" in result.output


@pytest.mark.parametrize(
    ("name", "expected", "rows"),
    [
        ("clusters", "most clusters are found", 4),
        ("navigation", "| The paper's | Q, paper-like | 400 |", 20),
        ("tracking", "2,300 trials", 24),
        ("departures", "Eq. 14 always repels", 2),
    ],
)
def test_an_experiment_writes_its_files(name, expected, rows, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "HELD_EPISODES", 1)
    monkeypatch.setattr(runs, "EPISODE_STEPS", 20)
    monkeypatch.setattr(tracking, "QUICK_MARKS", (10, 20))
    monkeypatch.setattr(departures, "DEPARTURES", ["RegionQ", "Eq. 14 always repels"])
    result = reproduce(name, "--quick", "--seeds", 1, "--jobs", 1, "--out", tmp_path)
    assert expected in result.output
    with (tmp_path / f"{name}.csv").open(encoding="utf-8") as file:
        assert len(list(csv.DictReader(file))) == rows
    assert (tmp_path / f"{name}.png").exists() == (name != "departures")


def test_every_variant_learns_something_of_its_own():
    def outcome(name):
        model = variants.make_learner(name, gym.make(runs.TRACKING), 0).learn(300)
        return model.triangles.tobytes()

    assert len(set(map(outcome, variants.DEPARTURES))) == len(variants.DEPARTURES)


@pytest.mark.parametrize(
    ("paths", "converged", "relapses"),
    [("-+-+++++", 4, 0), ("+++--+++", 1, 2), ("++-+-+++", math.inf, 0)],
)
def test_convergence_needs_a_series_of_good_paths(paths, converged, relapses, monkeypatch):
    arrivals = iter(paths)
    monkeypatch.setattr(runs, "HELD_EPISODES", 3)
    monkeypatch.setattr(runs, "play", lambda *_: [(None, 0, next(arrivals) == "+", {})])
    result = runs.navigation_run("Q, tuned", {}, 0, deadline=5)
    assert (result["converged"], result["relapses"]) == (converged, relapses)
