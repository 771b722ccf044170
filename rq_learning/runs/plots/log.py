"""The picture of a run: error and trails for `track`, and a panel a column for any other log."""

import math
import os
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.runs.plots import figures
from rq_learning.runs.plots.log_file import read_log
from rq_learning.runs.run_log import GOAL, POSITION

Log = dict[str, Floats]

TRAIL_SECONDS = 15
MAX_PANELS = 12
_MAX_POINTS = 2000  # of one curve: more cannot be seen, and cost the renderer gigabytes
_TRACK_COLUMNS = {"time", "error_mm", "seen", "theta1"}
_TRAIL_COLUMNS = ("tip_x", "tip_y", "target_x", "target_y")
_ARM, _TARGET = figures.COLOURS[:2]


def plot_log(csv_path: str | os.PathLike[str], picture_path: str | os.PathLike[str]) -> None:
    """Draw a log that `track` or `train` wrote."""
    figures.save_figure(log_figure(read_log(Path(csv_path))), Path(picture_path))


def log_figure(log: Log) -> Figure:
    """Return the picture that suits the log's columns."""
    if log.keys() >= _TRACK_COLUMNS and _filled(log, "time"):
        return _tracking_figure(log)
    names = [name for name in log if name not in ("step", "episode") and _filled(log, name)]
    if not 1 <= len(names) <= MAX_PANELS:
        raise InputError(f"a log needs 1 to {MAX_PANELS} columns to draw, not {len(names)}")
    figure, panels = figures.new_figure(len(names), panel=(8, 2.9))
    for axes, name in zip(panels, names, strict=True):
        _draw_smoothed(axes, log["step"], log[name])
        label = "error [mm]" if name == "error_mm" else name
        axes.set(xlabel="step", ylabel=label.replace("$", r"\$"))  # $ would start a formula
    return figure


def _filled(log: Log, name: str) -> bool:
    return name in log and not np.isnan(log[name]).all()


def _draw_smoothed(axes: Axes, x: Floats, y: Floats) -> None:
    """Draw every value faintly, under their running mean."""
    known = ~np.isnan(y)
    reach = len(y) // 80
    starts = (np.arange(len(y)) - reach).clip(0)
    ends = (np.arange(len(y)) + reach + 1).clip(max=len(y))
    totals, counts = (np.append(0, np.cumsum(each)) for each in (np.where(known, y, 0), known))
    mean = (totals[ends] - totals[starts]) / (counts[ends] - counts[starts]).clip(1)
    groups = _group_starts(len(y))
    if len(groups) < len(y):
        lowest, highest = np.fmin.reduceat(y, groups), np.fmax.reduceat(y, groups)
        axes.fill_between(x[groups], lowest, highest, color=_ARM, alpha=0.25, linewidth=0.7)
    else:
        axes.plot(x, y, color=_ARM, alpha=0.25, linewidth=0.7)
    marker = "o" if len(y) < 40 else ""
    shown = np.where(np.logical_or.reduceat(known, groups), mean[groups], np.nan)
    axes.plot(x[groups], shown, color=_ARM, linewidth=2, marker=marker, ms=4)


def _group_starts(rows: int) -> np.ndarray:
    """Return the first row of each group that is drawn as one point."""
    return np.arange(0, rows, max(1, math.ceil(rows / _MAX_POINTS)))


def _tracking_figure(log: Log) -> Figure:
    figure = Figure(figsize=(9, 6.6), constrained_layout=True)
    grid = figure.add_gridspec(2, 2, height_ratios=(1, 1.25))
    top, left, right = (
        figures.styled(figure.add_subplot(cell)) for cell in (grid[0, :], grid[1, 0], grid[1, 1])
    )
    seconds = log["time"] - np.nanmin(log["time"])
    _draw_error(top, seconds, log["error_mm"], log["seen"] == 0)
    if all(_filled(log, name) for name in _TRAIL_COLUMNS):
        end = np.nanmax(seconds)
        span = min(TRAIL_SECONDS, end / 2)
        _draw_trails(left, log, seconds <= span, f"The first {span:.3g} s, from above")
        _draw_trails(right, log, seconds >= end - span, f"The last {span:.3g} s")
        left.legend(frameon=False, fontsize=9)
    else:
        rows = _group_starts(len(seconds))
        log, seconds = {name: column[rows] for name, column in log.items()}, seconds[rows]
        if log.keys() >= {"dpx", "dpy"}:
            _draw_view(left, log, seconds)
        else:
            left.set_visible(False)
        _draw_joints(right, log, seconds)
    return figure


def _draw_error(axes: Axes, seconds: Floats, error: Floats, unseen: np.ndarray) -> None:
    _draw_smoothed(axes, seconds, error)
    title = "Distance from the target to its goal"
    late = error[len(error) // 2 :]
    if not np.isnan(late).all():
        title += f": {np.nanmean(late):.1f} mm on average in the second half"
    if np.nansum(error) > 0:
        axes.set(yscale="log", ylim=(min(0.2, np.nanmax(error) / 10), 1.3 * np.nanmax(error)))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    if unseen.any():
        full_height = axes.get_xaxis_transform()
        groups = _group_starts(len(seconds))
        axes.fill_between(
            seconds[groups],
            np.add.reduceat(unseen.astype(int), groups) / np.diff(groups, append=len(unseen)),
            zorder=0,
            step="mid",
            color="0.85",
            lw=0,
            transform=full_height,
            label="target unseen",
        )
    axes.plot([], [], color=_ARM, alpha=0.25, linewidth=0.7, label="each step")
    axes.plot([], [], color=_ARM, linewidth=2, label="running mean")
    axes.legend(frameon=False, fontsize=9, loc="upper right", ncol=3)
    axes.set(xlabel="time [s]", ylabel="error [mm]", xmargin=0.005)
    axes.set_title(title, loc="left")


def _draw_trails(axes: Axes, log: Log, rows: np.ndarray, title: str) -> None:
    rows = np.flatnonzero(rows)[_group_starts(int(rows.sum()))]
    for name, label, colour, width, alpha in (
        ("target", "target", _TARGET, 5, 0.4),
        ("tip", "arm's tip", _ARM, 1.3, 1),
    ):
        x, y = 100 * log[f"{name}_x"][rows], 100 * log[f"{name}_y"][rows]
        axes.plot(x, y, color=colour, lw=width, alpha=alpha, solid_capstyle="round", label=label)
        axes.plot(x[:1], y[:1], "o", color=colour, markerfacecolor="white")
    axes.plot([], [], "o", color="0.4", markerfacecolor="white", label="start")
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel="x [cm]", ylabel="y [cm]")
    axes.set_title(title, loc="left")


def _draw_view(view: Axes, log: Log, seconds: Floats) -> None:
    """A real arm has no ground truth, so show what its camera saw."""
    x, y = (1000 * (log[name] - log.get(GOAL + name, 0)) for name in ("dpx", "dpy"))
    dots = view.scatter(x, y, 6, seconds, linewidths=0)
    view.figure.colorbar(dots, ax=view, label="time [s]")
    view.set_aspect("equal", adjustable="datalim")
    view.invert_yaxis()
    view.set(xlabel="dPx [mm]", ylabel="dPy [mm]")
    view.set_title("The target in the image, from its goal", loc="left")


def _draw_joints(joints: Axes, log: Log, seconds: Floats) -> None:
    heading = POSITION.replace(" ", "_")  # as the reader gives it
    named = [name for name in log if name.startswith(heading)]
    for name in named or [name for name in log if name.startswith("theta")]:
        label = name.removeprefix(heading).replace("_[", " [").replace("$", r"\$")
        joints.plot(seconds, log[name], label=label if named else f"{name} [rad]")
    joints.legend(frameon=False, fontsize=9)
    joints.set(xlabel="time [s]", ylabel="position")
    joints.set_title("Joints", loc="left")
