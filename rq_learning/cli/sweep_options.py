"""What the commands that run experiments over seeds share: their options and their output."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from rq_learning.cli import options
from rq_learning.experiments.sweep import Sweep
from rq_learning.settings import require_known

Command = Callable[..., None]
Experiment = Callable[[Sweep, Sequence[int], bool], str]

FIRST_REPORT_SEED = 1000  # defaults were tuned on lower seeds
QUICK_SEEDS = 2
MAX_SEEDS = 10_000


def sweep_options(default_seeds: int, default_out: str = "results") -> Callable[[Command], Command]:
    """Add the options to a command, which receives `sweep`, `seeds` (a range) and `quick`."""

    def decorate(command: Command) -> Command:
        @click.option(
            "--out",
            type=options.FOLDER,
            default=default_out,
            help="Folder for tables, figures and finished runs. A sweep resumes from it.",
        )
        @click.option(
            "--seeds",
            type=click.IntRange(1, MAX_SEEDS),
            help=f"Number of seeds: {default_seeds} unless given, or {QUICK_SEEDS} with --quick.",
        )
        @click.option(
            "--first-seed",
            type=click.IntRange(0),
            default=FIRST_REPORT_SEED,
            help="The seeds count up from this one.",
        )
        @click.option(
            "--jobs",
            type=click.IntRange(-1),
            default=-1,
            help="Processes on this machine; -1 is one for each core.",
        )
        @click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
        @click.option("--quick", is_flag=True, help="Short runs that only show that all works.")
        @functools.wraps(command)
        def with_sweep(
            out: Path,
            seeds: int | None,
            first_seed: int,
            jobs: int,
            scheduler: str | None,
            quick: bool,
            **others: Any,
        ) -> None:
            if jobs == 0:
                raise click.UsageError("--jobs must be 1 or more, or -1 for one for each core")
            count = seeds or (QUICK_SEEDS if quick else default_seeds)
            chosen = range(first_seed, first_seed + count)
            command(sweep=Sweep(out, jobs, scheduler), seeds=chosen, quick=quick, **others)

        return with_sweep

    return decorate


def run_experiments(
    experiments: Mapping[str, Experiment],
    names: Sequence[str],
    sweep: Sweep,
    seeds: Sequence[int],
    quick: bool,
) -> None:
    """Run those named, or else all. Print each one's tables, and write them to NAME.md."""
    for name in names:
        require_known(name, experiments, "experiment")
    sweep.folder.mkdir(parents=True, exist_ok=True)
    for name in dict.fromkeys(names or experiments):
        page = f"## {name}\n\n{experiments[name](sweep, seeds, quick)}\n"
        (sweep.folder / f"{name}.md").write_text(page, encoding="utf-8")
        click.echo(page)
    click.echo(f"Tables, figures and CSV files are in {sweep.folder}")
