"""The options of the control loop and of its policy."""

from dataclasses import dataclass

from rq_learning.errors import InputError
from rq_learning.settings import Settings, setting
from rq_learning.tracking.search import REAL_EXTENT, SIMULATED_EXTENT
from rq_learning.tracking.task import CONTROL_PERIOD, EVERY_FRAME
from rq_learning.vision.features import View


@dataclass(frozen=True)
class Seed(Settings):
    """What all that draws random numbers has."""

    seed: int | None = setting(None, "Fixes the ball's path and the exploration", 0, 2**32 - 1)


@dataclass(frozen=True)
class Period(Settings):
    """The pace of the control loop."""

    period: float | None = setting(
        None,
        "Time between commands [s]; unset: every frame up to 60 Hz; the papers' learners take 0.1",
        0.016,
        0.5,
    )

    def step_period(self, any_pace: bool) -> float:
        """Return the shortest time [s] between the steps of a controller."""
        return self.period or (EVERY_FRAME if any_pace else CONTROL_PERIOD)


@dataclass(frozen=True)
class TrackerSettings(Period, View):
    """How the arm behaves around its learning."""

    learning: bool = setting(True, "False runs the policy frozen, with no exploration")
    gentle_steps: int = setting(
        15,
        "Steps (0.1 s or longer) after each pause over which the speed rises from 35% to full",
        0,
        10_000,
    )
    tolerance: float = setting(
        0.002, "The error within which a resting arm is on target [m, as half_view is]", 1e-5, 2
    )
    goal: tuple[float, ...] | None = setting(
        None,
        "Each kept feature's goal, unless one was taught; unset: the image's centre, and the rest "
        "as first seen",
        -7,
        7,
    )
    when_lost: str | None = setting(
        None,
        "Search, wait, or go home to where it was enabled; unset: search, but wait with more than "
        "two joints or a fixed camera",
        choices=("search", "wait", "home"),
    )
    search_radius: float | None = setting(
        None,
        f"How far the joints search from where the target was lost [rad, or tenths of a metre]; "
        f"unset: {REAL_EXTENT[0]}, or {SIMULATED_EXTENT[0]} in simulation",
        low=0,
        high=7,
    )
    search_timeout: float | None = setting(
        None,
        f"When the search gives up [s]; unset: {REAL_EXTENT[1]:g}, or never in simulation",
        low=0,
        high=3600,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.goal is not None and len(self.goal) != len(self.features):
            names = ", ".join(each.name for each in self.features)
            raise InputError(f"goal must have a value for each of {names}, not {list(self.goal)}")

    def search_extent(self, simulated: bool) -> tuple[float, float]:
        """Return the search's radius [rad] and timeout [s]."""
        radius, timeout = SIMULATED_EXTENT if simulated else REAL_EXTENT
        return (
            radius if self.search_radius is None else self.search_radius,
            timeout if self.search_timeout is None else self.search_timeout,
        )


@dataclass(frozen=True)
class PolicySettings(TrackerSettings, Seed):
    """Which controller runs, and where its learning is kept."""

    algorithm: str | None = setting(None, "The learner")
    algorithm_options: tuple[str, ...] | None = setting(
        None, "Settings of a new learner or servo, each as name=value"
    )
    policy: str | None = setting(None, "The policy file to resume from and save to")
    simulated_arm: tuple[str, ...] | None = setting(None, "What the policy notes of the simulator")
    save_period: float = setting(10.0, "Time between saves of the policy [s]", 0.1, 86_400)
