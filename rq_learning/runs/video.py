"""A film of a simulated run, drawn from its log: the arm, the camera's view and the error curve."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image
from tqdm import tqdm

from rq_learning.arrays import Pixels
from rq_learning.errors import InputError
from rq_learning.runs.plots.figures import new_figure
from rq_learning.sim.rig import Rig
from rq_learning.sim.world import World
from rq_learning.vision.detection import annotated, make_detector
from rq_learning.vision.settings import DetectorSettings

# A GIF is built in memory.
MAX_STEPS = {".gif": 1000, ".mp4": 36_000}
_HEIGHT, _SCENE_WIDTH, _SIDE_WIDTH, _VIEW_SIDE = 320, 400, 280, 160  # [pixels]
_DPI = 100


def check_video(path: Path, steps: int | None) -> None:
    """Refuse, before the run, a film that could not be made of it."""
    most = MAX_STEPS.get(path.suffix.lower())
    if most is None:
        raise InputError(f"a video must be {' or '.join(MAX_STEPS)}, not {path.name}")
    if steps is not None and steps > most:
        raise InputError(f"a {path.suffix} video holds {most:,} steps at most, not {steps:,}")


def write_video(log_path: Path, rig: Rig, path: Path) -> None:
    """Film the log's first `MAX_STEPS`, at the run's own pace."""
    most = MAX_STEPS[path.suffix.lower()]
    log = np.atleast_1d(np.genfromtxt(log_path, delimiter=",", names=True, max_rows=most))
    period = float(np.median(np.diff(log["time"])))
    frames = tqdm(_frames(log, rig), "Filming", len(log), unit="frame", disable=None)
    if path.suffix.lower() == ".gif":
        write_gif(frames, period, path)
        return
    size = (_SCENE_WIDTH + _SIDE_WIDTH, _HEIGHT)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 1 / period, size)
    if not writer.isOpened():
        raise OSError(f"cannot write {path}")
    for frame in frames:
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    writer.release()


def write_gif(frames: Iterable[Pixels], period: float, path: Path) -> None:
    """Write an animation that loops, with `period` [s] between frames."""
    first, *rest = (Image.fromarray(frame) for frame in frames)
    # One palette for all frames, so that only what moves is stored.
    palette = first.quantize(128, Image.FASTOCTREE)  # type: ignore[attr-defined]
    images = [image.quantize(palette=palette, dither=0) for image in rest]  # type: ignore[arg-type]
    palette.save(path, save_all=True, append_images=images, duration=1000 * period, loop=0)


def _frames(log: Any, rig: Rig) -> Iterator[Pixels]:
    finder = make_detector(DetectorSettings())
    with closing(World(rig, _VIEW_SIDE)) as world:
        for row, curve in zip(log, _error_curves(log), strict=True):
            world.place(np.array([row["theta1"], row["theta2"]]))
            target = np.array([row["target_x"], row["target_y"]])
            view = world.frame(target if row["seen"] else None)
            frame = np.full((_HEIGHT, _SCENE_WIDTH + _SIDE_WIDTH, 3), 255, np.uint8)
            scene = world.overview(target, 2 * _SCENE_WIDTH, 2 * _HEIGHT)  # halved to smooth edges
            frame[:, :_SCENE_WIDTH] = cv2.resize(
                scene, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
            )
            frame[:_VIEW_SIDE, -_VIEW_SIDE - 45 : -45] = annotated(view, finder.find(view))
            frame[_VIEW_SIDE:, _SCENE_WIDTH:] = curve
            yield frame


def _error_curves(log: Any) -> Iterator[Pixels]:
    """Yield the curve as it grows. The axes are drawn once, and a segment is added each step."""
    figure, (axes,) = new_figure(panel=(_SIDE_WIDTH / _DPI, (_HEIGHT - _VIEW_SIDE) / _DPI))
    figure.set_dpi(_DPI)
    axes.set(xlim=(0, max(log["time"][-1], 1)), ylim=(0, 1.05 * log["error_mm"].max()))
    axes.set_xlabel("time since the start [s]", fontsize=9)
    axes.set_ylabel("error [mm]", fontsize=9)
    (segment,) = axes.plot([], [], linewidth=1.2)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    for step in range(len(log)):
        ends = log[max(step - 1, 0) : step + 1]
        segment.set_data(ends["time"], ends["error_mm"])
        axes.draw_artist(segment)
        yield np.asarray(canvas.buffer_rgba())[..., :3]
