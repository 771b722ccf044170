"""The camera is turned after 2,000 steps, and nobody is told."""

import math
from collections.abc import Sequence
from typing import Any

from rq_learning.experiments import report
from rq_learning.experiments.bench import servo_tuning
from rq_learning.experiments.bench.contenders import LABELS, OURS, Contender
from rq_learning.experiments.bench.race import first_passing
from rq_learning.experiments.bench.rigs import Options
from rq_learning.experiments.sweep import Sweep
from rq_learning.runs.evaluation import EPISODES, tracking_score, tracks_within
from rq_learning.tracking.task import TRACKING

RECOVERED_MM = 7
CHECKPOINTS = (1, 5, 10, 15, 20, 30, 50, 75, 100, 150, 200)


def bump_run(
    name: str, seed: int, settings: Options, degrees: float, quick: bool
) -> dict[str, Any]:
    """Return how soon the error is back within 7 mm, and what it is 200 steps after the turn."""
    before, episodes = (30, 1) if quick else (2000, EPISODES)
    checkpoints = [before + steps for steps in (CHECKPOINTS[:3] if quick else CHECKPOINTS)]
    contender = Contender(name, TRACKING, {}, seed, settings).train_to(before)
    policy, scoring_env, lost = contender.policy, contender.scoring_env, contender.env.terminations
    for env in (contender.env, scoring_env):
        env.get_wrapper_attr("turn_camera")(math.radians(degrees))
    recovered = first_passing(
        contender, checkpoints, lambda: tracks_within(policy, scoring_env, RECOVERED_MM, episodes)
    )
    contender.train_to(checkpoints[-1])
    return {
        "name": name,
        "seed": seed,
        "degrees": degrees,
        "steps": recovered["steps"] - before,
        "error_mm": tracking_score(policy, scoring_env, episodes).error_mm,
        "lost": contender.env.terminations - lost,
    }


def bump(sweep: Sweep, seeds: Sequence[int], quick: bool) -> str:
    """Recovery from a turn of the camera, with the seeds' angles spread round the circle."""
    settings: dict[str, Options] = {OURS: {}}
    for name in ("servo-ff", "servo-rls"):
        (settings[name],) = servo_tuning.tuned(sweep, name, [{}], quick)
    runs = [
        {
            "name": name,
            "seed": seed,
            "settings": settings[name],
            "degrees": 360 * (index + 0.5) / len(seeds),
            "quick": quick,
        }
        for name in settings
        for index, seed in enumerate(seeds)
    ]
    rows = sweep.map(bump_run, runs, "bump")
    report.write_csv(sweep.folder / "bump.csv", rows)
    return report.markdown_table(
        [
            {
                "After the turn": LABELS[name],
                "Steps to 7 mm": report.spread([row["steps"] for row in group], 0),
                "Error 200 steps on [mm]": report.spread([row["error_mm"] for row in group]),
                "Targets lost": report.spread([row["lost"] for row in group], 0),
            }
            for (name,), group in report.grouped(rows, "name").items()
        ]
    )
