"""`rq-learning reproduce`: run the two papers' experiments."""

from collections.abc import Sequence

import click

from rq_learning.cli.sweep_options import run_experiments, sweep_options
from rq_learning.experiments.sweep import Sweep


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@sweep_options(default_seeds=10)
def reproduce(names: tuple[str, ...], sweep: Sweep, seeds: Sequence[int], quick: bool) -> None:
    """Run the papers' experiments, beside their claims.

    Runs the experiments named, or all of them:

    \b
    Region-based Q-learning using Convex Clustering Approach
      clusters           clusters growing, and the learned actions (Fig. 7, 8)
      navigation         episodes until Q, RQ and CQ converge (Fig. 9)
      tracking           the arm at 5°, 10° and 15° a step (Fig. 10)
      departures         what happens without each departure from the paper
      continuous         cq, rq and vqe in one unbroken run, as in track --fast
      continuous-long    cq and rq after 20,000 steps of such a run
      continuous-departures  such runs without each thing that a goal changes

    \b
    Reinforcement Learning Using Voronoi Space Division
      feeding-4d         table against VQE at equal numbers of states (Fig. 5)
      feeding-6d-8d      the same with three and four reward areas
      feeding-scattered  the same with the areas placed at random
      voronoi-cells      a picture of the cells
      voronoi-control    CartPole, MountainCar and Acrobot
      voronoi-cost       the time that a step takes
    """
    # These load scipy and matplotlib, which --help does without.
    from rq_learning.experiments import region_paper, voronoi_paper

    experiments = {**region_paper.EXPERIMENTS, **voronoi_paper.EXPERIMENTS}
    run_experiments(experiments, names, sweep, seeds, quick)
