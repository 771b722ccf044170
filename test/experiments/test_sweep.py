"""Sweeps give the same results on one process, several, a cluster, and after an interruption."""

import functools
import socket
import sys
from pathlib import Path

import click
import numpy as np
import pytest
from click.testing import CliRunner

from rq_learning import InputError
from rq_learning.cli.sweep_options import sweep_options
from rq_learning.experiments import kept_runs
from rq_learning.experiments import sweep as sweep_module
from rq_learning.experiments.sweep import Sweep

RUNS = [{"seed": seed} for seed in range(4)]
EXPECTED = [np.random.default_rng(seed).random(2).tolist() for seed in range(4)]
calls = []
interrupt_at = []


def draw(seed):
    if seed in interrupt_at:
        raise KeyboardInterrupt
    calls.append(seed)
    return np.random.default_rng(seed).random(2)


@pytest.fixture(autouse=True)
def forget_calls(monkeypatch):
    calls.clear()
    interrupt_at.clear()
    # The tests must not depend on nobody editing the checkout while they run.
    monkeypatch.setattr(kept_runs, "code_digest", lambda: kept_runs.LOADED_CODE)


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as local:
        yield local


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_come_in_order(tmp_path, jobs):
    assert Sweep(tmp_path, jobs).map(draw, RUNS, "draws") == EXPECTED


def test_an_interrupted_sweep_resumes(tmp_path):
    interrupt_at.append(2)
    with pytest.raises(KeyboardInterrupt):
        Sweep(tmp_path, 1).map(draw, RUNS, "draws")
    interrupt_at.clear()
    assert Sweep(tmp_path, 1).map(draw, RUNS, "draws") == EXPECTED
    assert calls == [0, 1, 2, 3]


def test_a_damaged_result_is_run_again(tmp_path):
    Sweep(tmp_path, 1).map(draw, RUNS[:1], "draws")
    (kept,) = (tmp_path / "runs").iterdir()
    kept.write_bytes(kept.read_bytes()[:-3])
    assert Sweep(tmp_path, 1).map(draw, RUNS[:1], "draws") == EXPECTED[:1]
    assert calls == [0, 0]


def test_results_of_other_code_are_not_reused(tmp_path, monkeypatch):
    Sweep(tmp_path, 1).map(draw, RUNS[:1], "draws")
    monkeypatch.setattr(kept_runs, "LOADED_CODE", "a later version")
    Sweep(tmp_path, 1).map(draw, RUNS[:1], "draws")
    assert calls == [0, 0]


def test_nothing_is_kept_once_the_files_change_under_a_sweep(tmp_path, monkeypatch):
    monkeypatch.setattr(kept_runs, "code_digest", lambda: "edited")
    assert Sweep(tmp_path, 1).map(draw, RUNS, "draws") == EXPECTED
    assert not list((tmp_path / "runs").iterdir())


def test_the_digest_follows_every_source_file(tmp_path, monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr(kept_runs, "_PACKAGE", tmp_path)
    source = tmp_path / "learners" / "rule.py"
    source.parent.mkdir()
    source.write_text("STEP = 1")
    before = kept_runs.code_digest()
    assert kept_runs.code_digest() == before
    source.write_text("STEP = 2")
    assert kept_runs.code_digest() != before


@pytest.mark.parametrize("function", [lambda seed: seed, functools.partial(draw)])
def test_functions_that_hide_arguments_are_refused(tmp_path, function):
    with pytest.raises(TypeError, match="module-level"):
        Sweep(tmp_path, 1).map(function, RUNS, "draws")


def test_a_cluster_finishes_what_this_machine_began(tmp_path, cluster):
    Sweep(tmp_path, 1).map(draw, RUNS[:2], "draws")
    on_cluster = Sweep(tmp_path, scheduler=cluster.scheduler_address)
    assert on_cluster.map(draw, RUNS, "draws") == EXPECTED
    assert Sweep(tmp_path, 1).map(draw, RUNS, "draws") == EXPECTED
    assert sorted(calls) == [0, 1, 2, 3]


def test_a_cluster_with_other_code_or_no_workers_is_refused(tmp_path, cluster, monkeypatch):
    sweep = Sweep(tmp_path, scheduler=cluster.scheduler_address)
    monkeypatch.setattr(kept_runs, "code_digest", lambda: "another version")
    with pytest.raises(InputError, match="same versions"):
        sweep.map(draw, RUNS, "draws")
    cluster.sync(cluster.workers[0].close)
    monkeypatch.setattr(sweep_module, "CONNECT_TIMEOUT", 1)
    with pytest.raises(InputError, match="no workers"):
        sweep.map(draw, RUNS, "draws")


def test_an_unreachable_scheduler_is_named(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(sweep_module, "CONNECT_TIMEOUT", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler at '{address}'"):
            Sweep(tmp_path, scheduler=address).map(draw, RUNS, "draws")


def test_without_dask_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"rq_learning\[dask\]"):
        Sweep(tmp_path, scheduler="unused").map(draw, RUNS, "draws")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], (Sweep(Path("results")), range(1000, 1010), False)),
        (["--quick", "--out", "x", "--jobs", "3"], (Sweep(Path("x"), 3), range(1000, 1002), True)),
        (["--seeds", "3", "--first-seed", "0"], (Sweep(Path("results")), range(3), False)),
        (["--jobs", "0"], None),
        (["--seeds", "0"], None),
    ],
)
def test_options(arguments, expected):
    received = []

    @click.command()
    @sweep_options(default_seeds=10)
    def command(sweep, seeds, quick):
        received.append((sweep, seeds, quick))

    result = CliRunner().invoke(command, arguments)
    assert (result.exit_code, received) == ((0, [expected]) if expected else (2, []))
