"""`rq-learning plot`: draw a saved policy or a run's log."""

from pathlib import Path

import click

from rq_learning.cli import options
from rq_learning.errors import InputError
from rq_learning.learners.catalogue import load

_ARCHIVE_START = b"PK"


@click.command()
@click.argument("file", type=options.EXISTING_FILE)
@click.option(
    "--out",
    type=options.FILE,
    help="The picture (.png, .svg, .pdf): FILE with the suffix .png unless given.",
)
@click.option(
    "--axes",
    type=(int, int),
    metavar="ACROSS UP",
    help="The observation dimensions along which to draw a policy: 0 1 unless given.",
)
@click.option(
    "--at",
    type=(int, float),
    multiple=True,
    metavar="DIMENSION VALUE",
    help="Hold another dimension at this value, not at the median of the regions. Repeatable.",
)
def plot(
    file: Path, out: Path | None, axes: tuple[int, int] | None, at: tuple[tuple[int, float], ...]
) -> None:
    """Draw a saved policy's regions, values and actions, or a run's log."""
    from rq_learning.runs.plots.log import plot_log  # matplotlib is slow to load
    from rq_learning.runs.plots.policy import plot_policy

    picture = out or file.with_suffix(".png")
    if picture.exists() and picture.samefile(file):
        raise InputError(f"the picture would overwrite {file}; name another with --out")
    options.check_outputs(picture)
    with file.open("rb") as opened:
        is_policy = opened.read(2) == _ARCHIVE_START or file.suffix == ".npz"
    if file.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{file} is a workbook; save it as CSV")
    if is_policy:
        plot_policy(load(file), picture, axes, dict(at))
    elif axes or at:
        raise InputError(f"--axes and --at are for a policy file, and {file} is not one")
    else:
        plot_log(file, picture)
    click.echo(f"Wrote {picture}")
