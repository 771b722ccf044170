"""`rq-learning plot`: draw a saved policy or a run's log."""

from pathlib import Path
from typing import Any

import click

from rq_learning.cli import options
from rq_learning.errors import InputError
from rq_learning.graph import topics
from rq_learning.graph.parameter_file import read_parameters
from rq_learning.learners.base import Learner
from rq_learning.learners.catalogue import load
from rq_learning.settings import field_types
from rq_learning.sim.spatial.settings import SpatialRig
from rq_learning.tracking.policy_task import task_of
from rq_learning.tracking.task import Task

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
    help="Draw a slice of the policy along these observation dimensions.",
)
@click.option(
    "--at",
    type=(int, float),
    multiple=True,
    metavar="DIMENSION VALUE",
    help="Hold another dimension at this value, not at the median of the regions. Repeatable.",
)
@click.option("--robot", help="A tracking policy's arm: a simulated one's name, or a URDF.")
@click.option("--params", type=options.FILE, help="The parameter file of its simulated run.")
def plot(
    file: Path,
    out: Path | None,
    axes: tuple[int, int] | None,
    at: tuple[tuple[int, float], ...],
    robot: str | None,
    params: Path | None,
) -> None:
    """Draw a saved policy, or a run's log."""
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
    if (axes or at) and (robot or params):
        raise InputError("--axes and --at draw a slice, which needs no --robot or --params")
    if is_policy:
        model = load(file)
        if (task := task_of(model)) is not None and not (axes or at):
            _plot_tracking(model, task, picture, robot, params)
        elif robot or params:
            raise InputError(f"--robot and --params are for a tracking policy, not for {file}")
        else:
            plot_policy(model, picture, axes, dict(at))
    elif axes or at or robot or params:
        raise InputError(f"--axes, --at, --robot and --params are for a policy file, not {file}")
    else:
        plot_log(file, picture)
    click.echo(f"Wrote {picture}")


def _plot_tracking(
    model: Learner[Any], task: Task, picture: Path, robot: str | None, params: Path | None
) -> None:
    from rq_learning.runs.plots.figures import save_figure
    from rq_learning.runs.plots.tracking_policy import tracking_figure
    from rq_learning.runs.view.of_policy import geometry_of_policy

    values = read_parameters(params, "/", True) if params else {}
    values |= {"robot": robot} if robot else {}
    options = {name: value for name, value in values.items() if name in field_types(SpatialRig)}
    rig = SpatialRig.from_mapping(options) if robot or params else None
    geometry = geometry_of_policy(model, task, rig, topics.OPTICAL_FRAME)
    save_figure(tracking_figure(model, task, geometry), picture)
