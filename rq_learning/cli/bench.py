"""`rq-learning bench`: compare PlanningClusterQ with servos and deep learners."""

import functools
from collections.abc import Sequence
from pathlib import Path

import click

from rq_learning.cli import options
from rq_learning.cli.sweep_options import run_experiments, sweep_options
from rq_learning.experiments.sweep import Sweep


@click.command()
@click.argument("suites", nargs=-1, metavar="[SUITE]...")
@click.option(
    "--recorded-path",
    type=options.EXISTING_FILE,
    help="A TUM file, as a further motion for `rate`.",
)
@click.option("--photographs", type=options.FOLDER, help="For targets: use these, not drawings.")
@sweep_options(default_seeds=20)
def bench(
    suites: tuple[str, ...],
    recorded_path: Path | None,
    sweep: Sweep,
    seeds: Sequence[int],
    quick: bool,
    photographs: Path | None,
) -> None:
    """Compare with visual servos and with TD3, SAC and PPO.

    Runs the suites named, or all of them:

    \b
    rate      error at the camera's rate on each motion, beside four servos
    race      steps, CPU time and lost targets until the error is 10 mm
    rigs      error on eight kinds of rig, beside servos tuned for each
    bump      recovery after the camera is turned
    curves    learning curves of ours and the servos
    deep      learning curves of the deep learners
    ablation  what clusters, local models, memory and planning add
    pendulum  Pendulum-v1 against SAC
    tasks     other Gymnasium tasks with continuous actions
    targets   error and cost of the detectors, on synthetic films
    arms      a moving marker on arms of 5 to 7 joints, beside four servos
    still     how closely and how soon those arms reach a displaced marker
    roam      ten minutes over their reach, with clusters and without
    pan-tilt  a head on hobby servos
    poses     targets lost to glare, hiding and a cable, with values and without
    cost      time and memory of steps, calls and start-up
    """
    # These load scipy and matplotlib, which --help does without.
    from rq_learning.experiments.bench.contenders import deep_available
    from rq_learning.experiments.bench.suites import SUITES
    from rq_learning.experiments.bench.targets import targets

    if not deep_available():
        click.echo(
            'TD3, SAC and PPO are left out; pip install "rq_learning[bench]" adds them.', err=True
        )
    chosen = SUITES | {"rate": functools.partial(SUITES["rate"], recorded_path=recorded_path)}  # type: ignore[call-arg]
    chosen["targets"] = functools.partial(targets, photographs=photographs)
    run_experiments(chosen, suites, sweep, seeds, quick)
