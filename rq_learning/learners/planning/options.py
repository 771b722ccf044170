"""The settings of `PlanningClusterQ`."""

from dataclasses import dataclass

from rq_learning.settings import Settings, setting


@dataclass(frozen=True)
class PlanningSettings(Settings):
    """Every default serves all tasks."""

    goal: dict[int, float] | None = setting(
        None, "The value that each observation index should reach; without it, rewards are learned"
    )
    positions: tuple[int, ...] | None = setting(
        None, "The observation index of each axis's position, in the actions' order (with goal)", 0
    )
    screws: dict[int, tuple[float, ...]] | None = setting(
        None, "Action index → its joint's screw in the camera's link, base first (with positions)"
    )
    orientations: tuple[int, ...] = setting(
        (),
        "The goal's indices that only a turn of the camera changes, not a shift (with screws)",
        0,
    )
    period: float = setting(0.1, "A step's length where none is given [s] (with goal)", 0.001, 10)
    probe: float = setting(
        0.04, "Farthest that a probe moves an axis, in its position's unit (with positions)", 1e-9
    )
    max_clusters: int | None = setting(
        None, "Most clusters; by default 32 with goal, and 128 without", 1, 512
    )
    local_models: bool = setting(True, "Each cluster corrects the fit over all data")
    slopes: bool = setting(True, "Within a fit, what an action does varies with the state")
    memory: int = setting(
        7, "Steps of latency to look for, if over 0.7 s; 0 remembers nothing (with goal)", 0, 20
    )
    horizon: int = setting(5, "Actions in a plan; at most two are used without goal", 1, 20)
    exploration: float = setting(1.0, "Scales the exploratory moves; 0 turns them off", 0, 2)
    pose_values: bool = setting(True, "Spare axes learn to shun poses that lose the target")
    discount: float = setting(0.99, "γ of the vertices' values (without goal)", 0, 0.999)

    @property
    def cluster_limit(self) -> int:
        """`max_clusters`, or its default: values need finer regions than gains do."""
        return self.max_clusters or (32 if self.goal else 128)
