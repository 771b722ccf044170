import csv
import math

import gymnasium as gym
import pytest
from click.testing import CliRunner
from matplotlib.image import imread

from rq_learning.cli.__main__ import main
from rq_learning.experiments import region_paper, voronoi_paper
from rq_learning.experiments.region_paper import (
    clusters,
    continuous,
    departures,
    navigation,
    runs,
    tracking,
    variants,
)


def reproduce(*arguments):
    return CliRunner().invoke(main, ["reproduce", *map(str, arguments)])


def test_help_lists_every_experiment():
    listed = [line.split()[0] for line in reproduce("--help").output.splitlines() if line.strip()]
    assert {*region_paper.EXPERIMENTS, *voronoi_paper.EXPERIMENTS} <= set(listed)


def test_a_misspelt_experiment_is_named(tmp_path):
    result = reproduce("navigaton", "--out", tmp_path)
    assert result.exit_code != 0
    assert "did you mean 'navigation'" in result.output


def results_of(name, folder):
    """Run an experiment, and return the rows of the table that it prints and of its CSV file."""
    result = reproduce(name, "--quick", "--seeds", 1, "--jobs", 1, "--out", folder)
    assert result.exit_code == 0, result.output
    assert (folder / f"{name}.md").read_text(encoding="utf-8") in result.output
    if name not in ("departures", "continuous"):
        assert imread(folder / f"{name}.png").std() > 0.05
    lines = [line[2:-2].split(" | ") for line in result.output.splitlines() if line[:1] == "|"]
    with (folder / f"{name}.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [dict(zip(lines[0], line, strict=True)) for line in lines[2:]], rows


def test_clusters_grow_until_the_greedy_path_is_short(tmp_path):
    table, rows = results_of("clusters", tmp_path)
    assert [row["episode"] for row in rows] == ["1", "5", "30", "50"]
    assert [line["Clusters"] for line in table] == [row["clusters"] for row in rows]
    assert int(rows[-1]["vertices"]) > int(rows[0]["vertices"]) > 0
    fewest = clusters.TASK.fewest_steps()
    assert fewest <= int(rows[-1]["greedy_steps"]) <= runs.SLACK * fewest


def test_navigation_tells_a_quick_learner_from_a_slow_one(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "HELD_EPISODES", 2)
    monkeypatch.setattr(navigation, "CONTENDERS", ["Q, paper-like", "PlanningClusterQ"])
    table, rows = results_of("navigation", tmp_path)
    assert len(rows) == 8
    slow, quick = rows[:2]
    assert float(quick["converged"]) <= 5 < float(slow["converged"])
    assert [line["Converged at episode"] for line in table[:2]] == ["never", quick["converged"]]
    assert [line["Paper's claim"] for line in table[:2]] == ["400", ""]
    assert "Within 50" not in table[0]  # ten episodes cannot tell


def test_tracking_reports_an_error_that_learning_lowers(tmp_path, monkeypatch):
    rigs = tracking.rigs
    monkeypatch.setattr(tracking, "rigs", lambda seed: {k: rigs(seed)[k] for k in tracking.CLAIMS})
    monkeypatch.setattr(tracking, "QUICK_MARKS", (1, 1500))
    table, rows = results_of("tracking", tmp_path)
    untrained, trained = ([float(row["error_mm"]) for row in rows[first::2]] for first in (0, 1))
    assert [line["Error at 1,500 [mm]"] for line in table] == [f"{mm:.1f}" for mm in trained]
    assert len(trained) == 6
    assert max(trained[:2]) < 0.6 * min(untrained[:2])


def test_a_departure_changes_the_reported_results(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "HELD_EPISODES", 1)
    monkeypatch.setattr(departures, "DEPARTURES", ["RegionQ", "Eq. 14 always repels"])
    table, rows = results_of("departures", tmp_path)
    errors = [f"{float(row['error_mm']):.0f}" for row in rows]
    assert [line["Variant"] for line in table] == departures.DEPARTURES
    assert [line["Tracking error [mm]"] for line in table] == errors
    assert errors[0] != errors[1]


def test_each_model_free_learner_keeps_the_target_in_an_unbroken_run(tmp_path, monkeypatch):
    monkeypatch.setattr(continuous, "QUICK_STEPS", 1200)
    table, rows = results_of("continuous", tmp_path)
    assert [line["Stopped by a check"] for line in table] == ["0 of 1"] * 3
    assert max(float(row["frozen_mm"]) for row in rows) < 20
    assert max(float(row["unseen_percent"]) for row in rows) < 10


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
