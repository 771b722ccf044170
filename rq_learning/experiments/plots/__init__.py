"""Pictures of a saved policy and of a run's log."""

from rq_learning.experiments.plots.log import plot_log
from rq_learning.experiments.plots.policy import plot_policy

__all__ = ["plot_log", "plot_policy"]
