"""`rq-learning track`."""

import importlib.util
import math
import os
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click
import numpy as np
from tqdm import tqdm

from rq_learning.cli import options
from rq_learning.errors import InputError
from rq_learning.graph.parameters import (
    CONTROLLERS,
    GuardSettings,
    LearnerSettings,
    SimulatorSettings,
)
from rq_learning.graph.plan import PARTS, Graph, plan_graph
from rq_learning.runs.run_log import Row, RunLog
from rq_learning.sim.spatial.settings import ROBOTS
from rq_learning.tracking.goals import with_known_goals
from rq_learning.tracking.tracker import Tracker

FAST_STEPS = 1000
_RECENT_STEPS = 20


@click.command()
@click.option("--sim/--no-sim", default=True, help="The simulator, or a real arm and camera.")
@click.option("--robot", help=f"The simulated arm: one of {', '.join(ROBOTS)}, or a URDF.")
@click.option("--enable", is_flag=True, help="Let a real arm move at once, without the service.")
@click.option("--fast", is_flag=True, help="Simulate in lock step, as fast as the machine allows.")
@click.option(
    "--steps", type=click.IntRange(1), help=f"[default: until Ctrl-C; --fast: {FAST_STEPS}]"
)
@click.option("--seed", type=options.SEED, help="Fixes the target's path and the exploration.")
@click.option("--algorithm", help=f"One of {', '.join(CONTROLLERS)}.")
@click.option("--policy", type=options.FILE, help="Resumed if it exists; saved to.")
@click.option("--frozen", is_flag=True, help="Run the policy as it is, without learning.")
@click.option("--params", type=options.FILE, help="A ROS parameter file.")
@click.option("--namespace", default="", help="Keeps several arms apart.")
@click.option(
    "--part", type=click.Choice(list(PARTS)), default="all", help="The nodes to run here."
)
@click.option("--gui", is_flag=True, help="Show the simulated arm in a window.")
@click.option("--video", type=options.FILE, help="Film the simulated run, as .gif or .mp4.")
@click.option("--picture", type=options.FILE, help="Draw the error curve and the trails.")
@click.option("--log", type=options.FILE, help="Write each step to this CSV file.")
@click.option("--record", type=options.FILE_OR_FOLDER, help="Write an MCAP bag to a new folder.")
def track(
    fast: bool,
    frozen: bool,
    gui: bool,
    steps: int | None,
    policy: Path | None,
    video: Path | None,
    picture: Path | None,
    log: Path | None,
    record: Path | None,
    **run: Any,
) -> None:
    """Run the ROS 2 graph: the arm learns to follow the target."""
    steps = steps or (FAST_STEPS if fast else None)
    if not run["sim"] and (fast or video or gui):
        raise InputError("--fast, --video and --gui are for the simulator, not for --no-sim")
    if gui and not os.environ.get("DISPLAY"):
        raise InputError("--gui needs a screen, and DISPLAY is not set; try --video FILE")
    if video is not None:
        from rq_learning.runs.video import check_video

        check_video(video, steps)
    run["learning"] = False if frozen else None
    graph = plan_graph(lock_step=fast, steps=steps, policy=policy and str(policy), **run)
    if (video or gui) and graph.settings(SimulatorSettings).spatial:
        raise InputError(
            "--video and --gui show only the SCARA with a camera at its tip; "
            "try --picture, or rviz by ros2 launch"
        )
    options.check_outputs(video, picture, log, keep=[graph.values.get("policy"), run["params"]])
    if importlib.util.find_spec("rclpy") is None:
        raise InputError('track needs ROS 2: source yours, or pip install ".[standalone]"')
    understudy = _tracker_at_start(graph) if video else None  # before the run saves its policy
    with tempfile.TemporaryDirectory() as scratch:
        log = log or (Path(scratch) / "run.csv" if picture or video else Path(os.devnull))
        clean, logged = _run(graph, steps or math.inf, log, record, gui)
        if logged:
            _draw(graph, log, picture, video, understudy)
    sys.exit(0 if clean else 1)


def _run(
    graph: Graph, steps: float, log_path: Path, record: Path | None, gui: bool
) -> tuple[bool, bool]:
    """Return whether the nodes ended cleanly, and whether any step was logged."""
    from rq_learning.nodes.launcher import run_graph
    from rq_learning.nodes.monitor import Monitor

    with ExitStack() as stack:
        recorder = window = None
        if gui:
            from rq_learning.sim.window import Window

            window = stack.enter_context(closing(Window(graph.settings(SimulatorSettings))))
        if record is not None:
            from rq_learning.nodes.recorder import Recorder
            from rq_learning.runs.bag_writer import BagWriter

            recorder = Recorder(stack.enter_context(closing(BagWriter(record))).add)
        log = stack.enter_context(closing(RunLog(log_path)))
        progress = stack.enter_context(tqdm(total=steps, unit="step", delay=0.1, disable=None))

        def on_step(row: Row) -> None:
            if log.steps < steps:
                log.add(row)
                if window is not None:
                    ball = np.array([row.truth["target_x"], row.truth["target_y"]])
                    window.show(row.task.split(row.observation)[1], ball)
                if progress.update():
                    progress.set_postfix_str(f"error {log.error_mm(-_RECENT_STEPS):.1f} mm")

        clean, wall_time = run_graph(
            graph,
            lambda: Monitor(graph, on_step, log.note_stop, recorder),
            lambda: log.steps >= steps,
        )
    if log.steps > 1:
        click.echo(log.summary())
        if graph.values["lock_step"]:
            speed = log.duration / wall_time
            click.echo(f"Speed: {speed:.{int(speed < 3)}f}× real time")
    return clean, log.steps > 1


def _tracker_at_start(graph: Graph) -> Tracker:
    """Return a twin of the learner node's tracker, for the simulated SCARA."""
    settings = graph.settings(LearnerSettings)
    store = settings.policy_store()
    task = settings.task(graph.settings(GuardSettings).scara_limits().axes, store.any_pace)
    controller = store.start(task)
    return Tracker(controller, with_known_goals(task, controller, settings.goal), settings, True)


def _draw(
    graph: Graph, log: Path, picture: Path | None, video: Path | None, understudy: Tracker | None
) -> None:
    if picture is not None:
        from rq_learning.runs.plots.log import plot_log

        plot_log(log, picture)
        click.echo(f"Wrote {picture}")
    if video is not None and understudy is not None:
        from rq_learning.runs.video import write_video

        write_video(log, graph.settings(SimulatorSettings), understudy, video)
        click.echo(f"Wrote {video}")
