"""The settings of `PlanningClusterQ`."""

from dataclasses import dataclass

from rq_learning.settings import Settings, setting


@dataclass(frozen=True)
class PlanningSettings(Settings):
    """Every default serves all tasks; none of them knows a unit or a size."""

    goal: dict[int, float] | None = setting(
        None, "The value that each observation index should reach; without it, rewards are learned"
    )
    max_clusters: int = setting(32, "Most clusters; the least used one merges to make room", 1, 256)
    local_models: bool = setting(True, "Each cluster corrects the fit over all data")
    slopes: bool = setting(True, "Within a fit, what an action does varies with the state")
    memory: int = setting(7, "Past steps that explain drift, lag and delay (with goal)", 0, 20)
    horizon: int = setting(5, "Actions in a plan (with goal)", 1, 20)
    exploration: float = setting(1.0, "Scales the exploratory moves; 0 turns them off", 0, 2)
    discount: float = setting(0.98, "γ of the vertices' values (without goal)", 0, 0.999)
