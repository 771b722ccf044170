"""Our error on every rig, beside the servos tuned for that rig; and what each part of ours adds."""

from collections.abc import Sequence

import numpy as np

from rq_learning.experiments import report
from rq_learning.experiments.bench import servo_tuning
from rq_learning.experiments.bench.contenders import LABELS, OURS
from rq_learning.experiments.bench.curves import error_curve
from rq_learning.experiments.bench.rigs import NOMINAL, RIGS, Options, rig_options
from rq_learning.experiments.bench.servo_tuning import STEP_SERVOS
from rq_learning.experiments.sweep import Sweep

ABLATION_SEEDS = 5
ABLATION_RIGS = (NOMINAL, "commands late", "non-turning camera")
ABLATIONS: dict[str, tuple[str, Options]] = {
    "Everything": (OURS, {}),
    "No clusters: one region": (OURS, {"max_clusters": 1}),
    "No slopes: a fit's Jacobian is constant": (OURS, {"slopes": False}),
    "Neither clusters nor slopes": (OURS, {"max_clusters": 1, "slopes": False}),
    "No memory": (OURS, {"memory": 0}),
    "No planning: one step ahead": (OURS, {"horizon": 1}),
    "No models at all: ClusterQ": ("cq", {}),
}


def rigs(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Error after 100, 500 and 2,000 steps on eight kinds of rig, beside the tuned servos."""
    steps = [10, 20, 30] if quick else [100, 500, 2000]
    rows = []
    for rig in RIGS:
        options = [rig_options(rig, seed) for seed in seeds]
        for name in (OURS, *STEP_SERVOS):
            tuned = servo_tuning.tuned(sweep, name, options, quick) if name in STEP_SERVOS else None
            runs = [
                {
                    "name": name,
                    "options": options[index],
                    # A calibrated servo has nothing random in it, so equal rigs share a run.
                    "seed": seed if name in (OURS, "servo-rls") else 0,
                    "settings": tuned[index] if tuned else {},
                    "steps": steps if name == OURS else steps[1:2],
                    "quick": quick,
                }
                for index, seed in enumerate(seeds)
            ]
            curves = sweep.map(error_curve, runs, f"{name}, {rig}")
            for seed, run, curve in zip(seeds, runs, curves, strict=True):
                described = {"options": str(run["options"]), "settings": str(run["settings"])}
                rows += [{"rig": rig, **row, "seed": seed, **described} for row in curve]
    report.write_csv(sweep.folder / "rigs.csv", rows)
    return _rig_tables(rows, steps)


def _rig_tables(rows: Sequence[report.Row], steps: Sequence[int]) -> str:
    groups = report.grouped(rows, "rig", "name", "steps")
    errors = {key: np.array([row["error_mm"] for row in group]) for key, group in groups.items()}
    _, middle, last = steps
    absolute, relative = [], []
    for rig in RIGS:
        absolute.append(
            {"Error [mm]": rig}
            | {f"Ours, {n:,} steps": report.spread(errors[rig, OURS, n], 2) for n in steps}
            | {LABELS[name]: f"{np.median(errors[rig, name, middle]):.2f}" for name in STEP_SERVOS}
        )
        final = groups[rig, OURS, last]
        relative.append(
            {
                "Ours, seed by seed": rig,
                f"Over the calibrated servo, {middle:,} steps": report.spread(
                    errors[rig, OURS, middle] / errors[rig, "servo", middle], 2
                ),
                f"Over the servo with feed-forward, {last:,} steps": report.spread(
                    errors[rig, OURS, last] / errors[rig, "servo-ff", middle], 3
                ),
                "Targets lost while learning": report.spread(
                    [r["lost_learning"] for r in final], 0
                ),
            }
        )
    return f"{report.markdown_table(absolute)}\n\n{report.markdown_table(relative)}"


def ablation(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Error after 2,000 steps with one part of the learner left out, on the first 5 seeds."""
    cases = [
        (form, rig, s)
        for form in ABLATIONS
        for rig in ABLATION_RIGS
        for s in seeds[:ABLATION_SEEDS]
    ]
    runs = [
        {
            "name": ABLATIONS[form][0],
            "options": rig_options(rig, seed),
            "seed": seed,
            "settings": ABLATIONS[form][1],
            "steps": [20 if quick else 2000],
            "quick": quick,
        }
        for form, rig, seed in cases
    ]
    curves = sweep.map(error_curve, runs, "ablation")
    rows = [
        {"form": form, "rig": rig, **row}
        for (form, rig, _), (row,) in zip(cases, curves, strict=True)
    ]
    report.write_csv(sweep.folder / "ablation.csv", rows)
    groups = report.grouped(rows, "form", "rig")
    return report.markdown_table(
        [
            {"Error [mm]": form}
            | {
                rig.capitalize(): report.spread([row["error_mm"] for row in groups[form, rig]], 2)
                for rig in ABLATION_RIGS
            }
            for form in ABLATIONS
        ]
    )
