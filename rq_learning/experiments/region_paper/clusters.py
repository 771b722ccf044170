"""Fig. 7 and 8: clusters growing on the paper's navigation task, and the actions they learn."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from rq_learning.envs.navigation import NavigationSettings
from rq_learning.experiments import report
from rq_learning.experiments.region_paper.runs import NAVIGATION, learn_episode
from rq_learning.experiments.sweep import Sweep
from rq_learning.learners.region.cluster_q import ClusterQ
from rq_learning.runs.evaluation import play
from rq_learning.runs.plots import figures

EPISODES = (1, 5, 30, 50)
CLAIMS = {30: "most clusters are found", 50: "the actions are optimal"}
TASK = NavigationSettings()
ARROW_SPACING = 25


def growing_clusters(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Count the clusters of every seed, and draw the first seed's. A quick run is the same."""
    runs = sweep.map(snapshots, [{"seed": seed} for seed in seeds], "clusters")
    figure, panels = figures.new_figure(1, len(EPISODES), panel=(2.9, 3.2))
    for axes, snapshot in zip(panels, runs[0], strict=True):
        _draw(axes, snapshot)
    figures.save_figure(figure, sweep.folder / "clusters.png")
    rows = [
        {
            "seed": seed,
            "episode": snapshot["episode"],
            "clusters": len(snapshot["clusters"]),
            "vertices": sum(map(len, snapshot["clusters"])),
            "greedy_steps": len(snapshot["path"]) - 1,
        }
        for seed, run in zip(seeds, runs, strict=True)
        for snapshot in run
    ]
    report.write_csv(sweep.folder / "clusters.csv", rows)
    columns = {
        "clusters": "Clusters",
        "vertices": "Vertices",
        "greedy_steps": f"Greedy steps (fewest: {TASK.fewest_steps()})",
    }
    return report.markdown_table(
        [
            {"After episode": episode, "Paper's claim": CLAIMS.get(episode)}
            | {head: report.spread([row[key] for row in group], 0) for key, head in columns.items()}
            for (episode,), group in report.grouped(rows, "episode").items()
        ]
    )


def snapshots(seed: int) -> list[dict[str, Any]]:
    """Return the clusters, the greedy path and the action field after each of `EPISODES`."""
    learner, trial = ClusterQ(gym.make(NAVIGATION), seed=seed), gym.make(NAVIGATION)
    taken = []
    for episode in range(1, EPISODES[-1] + 1):
        learn_episode(learner)
        if episode in EPISODES:
            path = [TASK.start, *(position for position, *_ in play(learner, trial, seed))]
            field = learner.predict(_arrow_positions())[0]
            clusters = learner.region_points()
            taken.append({"episode": episode, "clusters": clusters, "path": path, "field": field})
    return taken


def _arrow_positions() -> np.ndarray:
    ticks = np.arange(ARROW_SPACING / 2, TASK.size, ARROW_SPACING)
    return np.reshape(np.meshgrid(ticks, ticks), (2, -1)).T


def _draw(axes: Axes, snapshot: dict[str, Any]) -> None:
    across, up = _arrow_positions().T
    moves = np.transpose(snapshot["field"])
    axes.quiver(across, up, *moves, color="0.7", pivot="middle", scale_units="xy", scale=0.7)
    for index, vertices in enumerate(map(np.array, snapshot["clusters"])):
        offsets = vertices - vertices.mean(axis=0)
        outline = vertices[np.arctan2(offsets[:, 1], offsets[:, 0]).argsort()].T
        colour = figures.COLOURS[index % len(figures.COLOURS)]
        axes.fill(*outline, color=colour, alpha=0.35)
        axes.plot(*outline, "o", color=colour, markersize=3)
    axes.plot(*np.transpose(snapshot["path"]), color="black", linewidth=1.2)
    goal_x, goal_y = TASK.goal
    axes.add_patch(Circle((goal_x, goal_y), TASK.goal_radius, fill=False, zorder=3))
    axes.grid(False)
    ticks = np.linspace(0, TASK.size, 3)
    axes.set(xlim=(0, TASK.size), ylim=(0, TASK.size), aspect="equal", xticks=ticks, yticks=ticks)
    axes.set_title(f"After episode {snapshot['episode']}", loc="left")
