"""The parts of a `Sketch` in matplotlib: the view, the workspace, and their legend."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from rq_learning.arrays import Floats
from rq_learning.runs.view import sketch as looks
from rq_learning.runs.view.forecast import AHEAD
from rq_learning.runs.view.geometry import Geometry
from rq_learning.runs.view.sketch import Sketch

_ARM = "0.3"


def frame_view(axes: Axes, half_view: float) -> None:
    """Make the axes the camera's view, with y down as in an image."""
    axes.set(xlim=(-half_view, half_view), ylim=(half_view, -half_view), aspect="equal")


def draw_view(axes: Axes, sketch: Sketch) -> list[Artist]:
    """Add the regions, the arrows, the goal and the target, and return them."""
    artists: list[Artist] = []
    regions, half = sketch.regions, sketch.half_view
    if regions.in_view.size:
        tiles = looks.VALUES(regions.scale(np.ma.masked_invalid(regions.in_view)), looks.OPACITY)
        artists.append(
            axes.imshow(tiles, extent=(-half, half, half, -half), interpolation="nearest")
        )
    artists += [
        axes.add_collection(LineCollection(list(ends), colors=colour, linewidths=1.4), False)
        for colour, ends in sketch.marks().values()
    ]
    return [*artists, *axes.plot(*sketch.target, "o", color=looks.TARGET, markersize=6)]


def draw_workspace(axes: Axes, sketch: Sketch, geometry: Geometry) -> None:
    """Draw the regions and the arm, from the side that shows most of the regions."""
    regions, arm = sketch.regions, geometry.skeleton(sketch.joints)
    normal = np.cross(*geometry.plane(sketch.joints).axes)
    shown = np.delete(np.arange(3), np.abs(normal).argmax())

    def flat(points: Floats) -> Floats:
        return points[:, shown]

    outlines, colours = list(map(flat, regions.outlines.values())), regions.colours
    axes.add_collection(PolyCollection(outlines, facecolors=colours, edgecolors=colours[:, :3]))
    axes.fill(*flat(sketch.active_outline).T, fill=False, color=looks.ACTIVE, linewidth=2.5)
    axes.plot(*flat(arm).T, "o-", color=_ARM, linewidth=4, markersize=7, markerfacecolor="white")
    across, up = (geometry.labels[axis].replace("$", r"\$") for axis in shown)
    axes.set(xlabel=across, ylabel=up)
    axes.set_aspect("equal", adjustable="datalim")
    axes.autoscale_view()


def legend_entries(sketch: Sketch, live: bool) -> list[Artist]:
    """Return a handle for each kind of thing in the sketch. Only a `live` one has a target."""

    def sign(label: str, marker: str, colour: str, **style: object) -> Line2D:
        return Line2D([], [], ls="", marker=marker, color=colour, label=label, **style)  # type: ignore[arg-type]

    entries: list[Artist] = [sign("goal", "+", looks.GOAL, ms=11, mew=1.6)]
    if live:
        entries.append(sign("target", "o", looks.TARGET))
    if live and sketch.predicts:
        entries.append(
            sign(f"target in {AHEAD:g} s,\nas predicted", "o", looks.TARGET, mfc="none", ms=9)
        )
    if sketch.arrows.meaning:
        entries.append(sign(sketch.arrows.meaning, r"$\rightarrow$", looks.ARROW, ms=13))
    if sketch.regions.outlines:
        entries.append(Patch(color=looks.VALUES(0.5), alpha=looks.OPACITY, label="regions"))
        entries.append(Patch(fill=False, color=looks.ACTIVE, lw=2, label="the one in charge"))
    return entries
