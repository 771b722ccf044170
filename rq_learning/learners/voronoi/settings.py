"""The options of `VoronoiQ`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from rq_learning.errors import InputError
from rq_learning.learners.fovea import GoalSettings
from rq_learning.learners.q_learning import QSettings
from rq_learning.settings import setting

MAX_FIXED_ELEMENTS = 1_000_000


@dataclass(frozen=True)
class VoronoiSettings(QSettings, GoalSettings):
    """`step_size` and `shape` serve elements with a radius; the last two options, the others."""

    # Four levels give slow moves too, where three give only rest and full speed.
    with_goal: ClassVar[Mapping[str, Any]] = {
        "gamma": 0.0,
        "immediacy": 0.0,
        "epsilon": 0.2,
        "levels": 4,
        "fovea": 0.5,
        "least_exploration": 0.05,
    }

    gamma: float = setting(0.985, "Discount for each step", 0, 1)
    radius: float | None = setting(
        None, "A fixed radius, as a share of each range; without one, the elements adapt", 1e-6
    )
    shape: str = setting("ball", "Shape of an element with a radius", choices=("ball", "box"))
    max_elements: int | None = setting(
        None, "The budget; by default 256, or a million with a radius", 1, MAX_FIXED_ELEMENTS
    )
    trace_decay: float = setting(0.87, "λ: the weight of each further step in a return", 0, 1)
    immediacy: float = setting(1.0, "Extra weight of a step's own reward in its advantage", 0, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.radius is None and self.shape != "ball":
            raise InputError(f"elements of shape {self.shape!r} need a radius, such as radius=0.1")
