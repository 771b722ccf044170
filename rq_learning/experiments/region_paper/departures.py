"""What each departure from the first paper is worth: the results with it left out."""

from collections.abc import Sequence
from typing import Any

from rq_learning.experiments import report
from rq_learning.experiments.region_paper.runs import drawn_task, navigation_run, tracking_run
from rq_learning.experiments.region_paper.variants import DEPARTURES
from rq_learning.experiments.sweep import Sweep
from rq_learning.runs.evaluation import EPISODES

# Navigation's deadline [episodes], tracking's training steps and its scored episodes.
SIZES, QUICK_SIZES = (50, 5000, EPISODES), (2, 200, 1)


def departures(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Run each variant on a drawn navigation task and on the nominal tracking rig."""
    runs = [
        {"variant": variant, "seed": seed, "quick": quick}
        for variant in DEPARTURES
        for seed in seeds
    ]
    rows = sweep.map(both_tasks, runs, "departures")
    report.write_csv(sweep.folder / "departures.csv", rows)
    groups = report.grouped(rows, "variant")
    table = report.markdown_table([_summary(name, group) for (name,), group in groups.items()])
    deadline, steps, _ = QUICK_SIZES if quick else SIZES
    return f'{table}\n\n"never" means not by episode {deadline}; errors are after {steps:,} steps.'


def both_tasks(variant: str, seed: int, quick: bool) -> dict[str, Any]:
    """Return one variant's results. The kind of move limit alternates with the seed."""
    deadline, steps, episodes = QUICK_SIZES if quick else SIZES
    task = drawn_task(seed, ("axis", "length")[seed % 2])
    navigation = navigation_run(variant, task, seed, deadline)
    (score,) = tracking_run(variant, {}, seed, [steps], episodes)["scores"]
    return {
        "variant": variant,
        "seed": seed,
        "converged": navigation["converged"],
        "navigation_vertices": navigation["vertices"],
        "error_mm": score["error_mm"],
        "lost": score["lost"],
    }


def _summary(variant: str, rows: Sequence[report.Row]) -> report.Row:
    return {
        "Variant": variant,
        "Converged at episode": report.spread([row["converged"] for row in rows], 0),
        "Vertices": report.spread([row["navigation_vertices"] for row in rows], 0),
        "Tracking error [mm]": report.spread([row["error_mm"] for row in rows], 0),
    }
