"""The look that all our figures share."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from rq_learning.settings import require_known

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")


def new_figure(
    rows: int = 1, columns: int = 1, panel: tuple[float, float] = (4.8, 3.6)
) -> tuple[Figure, list[Axes]]:
    """Return a figure and its styled axes, row by row. `panel` is the size of each [inch]."""
    figure = Figure(figsize=(columns * panel[0], rows * panel[1]), constrained_layout=True)
    return figure, [styled(axes) for axes in figure.subplots(rows, columns, squeeze=False).flat]


def styled(axes: Axes) -> Axes:
    """Give axes the colours, grid and frame of all our figures."""
    axes.set_prop_cycle(color=COLOURS)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.tick_params(labelsize=9)
    return axes


def draw_spread(axes: Axes, x: ArrayLike, runs: ArrayLike, label: str, **style: Any) -> None:
    """Draw the median of `runs` (a row for each seed) in a band from quartile to quartile."""
    low, median, high = np.percentile(np.asarray(runs, dtype=np.float64), [25, 50, 75], axis=0)
    along = np.asarray(x, dtype=np.float64)
    (line,) = axes.plot(along, median, label=label, **style)
    axes.fill_between(along, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def save_figure(figure: Figure, path: Path) -> None:
    """Write the figure in the format that the suffix names."""
    formats = [f".{name}" for name in figure.canvas.get_supported_filetypes()]
    require_known(Path(path).suffix.lower(), formats, "picture format")
    figure.savefig(path, dpi=110, facecolor="white")
