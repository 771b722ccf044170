"""A film of a simulated run, drawn from its log: the arm, what it has learned, and the panel."""

import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from rq_learning.arrays import Floats, Pixels
from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.runs.bystander import Bystander
from rq_learning.runs.plots.panel import SIDE, VIEW_SIDE, Panel
from rq_learning.runs.run_log import GOAL
from rq_learning.runs.video_file import write_gif, write_mp4
from rq_learning.runs.view.simulated import TableArm
from rq_learning.runs.view.sketcher import Moment, Sketcher
from rq_learning.sim.rig import Rig
from rq_learning.sim.world import World
from rq_learning.tracking.tracker import Tracker

# A GIF is built in memory.
MAX_STEPS = {".gif": 1000, ".mp4": 36_000}
_SCENE_WIDTH = 448  # [pixels]
_STUDY_PERIOD = 0.3  # [s] of the run between new regions and arrows
_FRAMED_POSES = 500


def check_video(path: Path, steps: int | None) -> None:
    """Refuse, before the run, a film that could not be made of it."""
    most = MAX_STEPS.get(path.suffix.lower())
    if most is None:
        raise InputError(f"a video must be {' or '.join(MAX_STEPS)}, not {path.name}")
    if steps is not None and steps > most:
        raise InputError(f"a {path.suffix} video holds {most:,} steps at most, not {steps:,}")


def write_video(log_path: Path, rig: Rig, tracker: Tracker, path: Path) -> None:
    """Film the log's first `MAX_STEPS`, at the run's own pace.

    `tracker` is as the run's own was at the start. It takes the logged steps again, and so knows
    at each frame what the run's learner knew.
    """
    most = MAX_STEPS[path.suffix.lower()]
    log = np.atleast_1d(np.genfromtxt(log_path, delimiter=",", names=True, max_rows=most))
    period = float(np.median(np.diff(log["time"])))
    frames = tqdm(_frames(log, rig, tracker), "Filming", len(log), unit="frame", disable=None)
    (write_gif if path.suffix.lower() == ".gif" else write_mp4)(frames, period, path)


def replayed(log: Any, tracker: Tracker) -> Iterator[Moment]:
    """Yield each step of the log, once the tracker has taken it."""
    task, before = tracker.task, -math.inf
    commands = [f"command{number + 1}" for number in range(len(task.axes))]
    for row in log:
        goals = _cells(row, [GOAL + each.name for each in task.features])
        tracker.set_task(task.aimed_at(goals, task.taught))
        observation, time = _cells(row, task.names), float(row["time"])
        tracker.step(observation, time - before)
        if tracker.fault is not None:  # the log shows for how long the arm really stood
            tracker.restart()
        tracker.command, before = _cells(row, commands), time
        yield Moment(time, observation, float(row["error_mm"]))


def _cells(row: Any, names: list[str] | tuple[str, ...]) -> Floats:
    return np.array([row[name.lower()] for name in names])


def _frames(log: Any, rig: Rig, tracker: Tracker) -> Iterator[Pixels]:
    arm, panel, controller = TableArm(rig), Panel(), tracker.controller
    sketcher, studied = Sketcher(tracker.task, arm), -math.inf
    with closing(World(rig, VIEW_SIDE)) as world:
        bystander = Bystander(world, _places(log, arm, rig.half_view), (_SCENE_WIDTH, SIDE))
        for row, moment in zip(log, replayed(log, tracker), strict=True):
            sketcher.task = tracker.task
            sketcher.follow([moment])
            if isinstance(controller, Learner) and moment.time - studied >= _STUDY_PERIOD:
                studied = moment.time
                sketcher.study(controller)
            sketch = sketcher.sketch(f"{controller.algorithm}: {tracker.state}")
            ball = _cells(row, ["target_x", "target_y"])
            world.place(sketch.joints)
            camera = world.frame(ball if row["seen"] else None)
            scene = bystander.picture(ball, sketch, arm.plane(sketch.joints))
            yield np.hstack([scene, panel.picture(sketch, sketcher.curve, camera)])


def _places(log: Any, arm: TableArm, half_view: float) -> Floats:
    """Return points that outline all that the film must show."""
    corners = 0.5 * half_view * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    places = []
    for row in log[:: 1 + len(log) // _FRAMED_POSES]:
        joints = _cells(row, ["theta1", "theta2"])
        ball = (row["target_x"], row["target_y"], 0)
        places += [*arm.skeleton(joints), *arm.plane(joints).placed(corners), ball]
    return np.array(places)
