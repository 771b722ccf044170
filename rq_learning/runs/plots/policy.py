"""The picture of a policy: its regions, values and actions over a slice of the observations."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from rq_learning.learners.base import Learner
from rq_learning.runs.plots import figures
from rq_learning.runs.plots.policy_slice import PolicySlice
from rq_learning.tracking.policy_task import task_of

ARROWS = 15  # along each side
ACTION_CELLS = 45  # likewise; fewer than of the values, since each action may take a plan
MAX_ACTION_PANELS = 4
MAX_POINTS = 3000


def plot_policy(
    model: Learner[Any],
    picture_path: Path,
    axes: Sequence[int] | None = None,
    fixed: Mapping[int, float] | None = None,
) -> None:
    """Draw a policy along two observation dimensions, with the others held at `fixed` values."""
    figures.save_figure(policy_figure(PolicySlice(model, axes, fixed or {})), picture_path)


def policy_figure(cut: PolicySlice) -> Figure:
    """Return the panels side by side."""
    arrows = np.size(cut.action(cut.anchor)) == 2 and len(cut.axes) == 2
    actions = cut.sampled(cut.action, ARROWS if arrows else ACTION_CELLS)
    action_panels = 1 if arrows else min(actions.shape[2], MAX_ACTION_PANELS)
    figure, panels = figures.new_figure(1, 2 + action_panels, panel=(4.4, 4.1))
    _draw_regions(panels[0], cut)
    _draw_field(panels[1], cut, cut.sampled(cut.model.value)[..., 0], "Value", cmap="viridis")
    space = cut.model.action_space
    if arrows:
        _draw_arrows(panels[2], cut, actions)
    elif isinstance(space, Discrete):
        choices = int(space.start) + np.arange(space.n)
        colours = ListedColormap(np.resize(colormaps["tab10"](np.arange(10)), (len(choices), 4)))
        style = {"cmap": colours, "vmin": choices[0] - 0.5, "vmax": choices[-1] + 0.5}
        ticks = choices[:: 1 + len(choices) // 20]
        _draw_field(panels[2], cut, actions[..., 0], "Action", ticks, **style)
    else:
        for index, panel in enumerate(panels[2:]):
            title = "Action" if actions.shape[2] == 1 else f"Action {index} of {actions.shape[2]}"
            _draw_field(panel, cut, actions[..., index], title, cmap="coolwarm")
    for panel in panels:
        panel.grid(False)
        panel.locator_params(axis="x", nbins=6)
        panel.set(xlabel=cut.label(cut.axes[0]), xlim=cut.extent[:2])
        if len(cut.axes) == 2:
            panel.set(ylabel=cut.label(cut.axes[1]), ylim=cut.extent[2:])
    figure.suptitle(cut.title(), wrap=True)
    return figure


def _draw_regions(panel: Axes, cut: PolicySlice) -> None:
    """Colour where each region acts, and mark the vertices or centres of those in the slice."""
    regions = cut.sampled(cut.model.region_of)[..., 0]
    present = np.unique(regions[~np.isnan(regions)]).astype(int)
    palette = np.random.default_rng(0).uniform(0.55, 0.97, (present.max(initial=0) + 1, 3))
    image = np.where(np.isnan(regions)[..., None], 1, palette[np.nan_to_num(regions).astype(int)])
    panel.imshow(image, origin="lower", extent=cut.extent, aspect="auto", interpolation="nearest")
    if present.size:
        points = np.concatenate([cut.regions[region] for region in present])
        points = points[:: 1 + len(points) // MAX_POINTS, cut.axes]
        heights = points[:, 1] if len(cut.axes) == 2 else np.full(len(points), 0.5)
        panel.plot(points[:, 0], heights, ".", color="0.2", markersize=2.5)
    if len(cut.axes) == 1:
        panel.set_yticks([])
    panel.set_title(f"Regions: {len(present):,} here, {len(cut.regions):,} in all", loc="left")


def _draw_field(
    panel: Axes, cut: PolicySlice, field: np.ndarray, title: str, ticks: Any = None, **style: Any
) -> None:
    if len(cut.axes) == 1:
        panel.plot(cut.ticks(field.shape[1])[0], field[0])
    else:
        image = panel.imshow(
            field,
            origin="lower",
            extent=cut.extent,
            aspect="auto",
            interpolation="nearest",
            **style,
        )
        panel.figure.colorbar(image, ax=panel, ticks=ticks)
    panel.set_title(title, loc="left")


def _draw_arrows(panel: Axes, cut: PolicySlice, actions: np.ndarray) -> None:
    """Each arrow is an action as a share of its limits: the first to the right, the second up."""
    space: Any = cut.model.action_space
    shares = actions / np.maximum(np.abs(space.low), np.abs(space.high)).ravel()
    across, up = cut.ticks(len(actions))
    style: dict[str, Any] = {"color": figures.COLOURS[0], "pivot": "middle", "width": 0.006}
    panel.quiver(across, up, shares[..., 0], shares[..., 1], scale=1.2 * ARROWS, **style)
    task = task_of(cut.model)
    first, second = task.joints if task and all(task.joints) else ("first", "second")
    panel.set_title(f"Action: {first} → and {second} ↑".replace("$", r"\$"), loc="left")
