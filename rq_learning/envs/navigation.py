"""`Navigation-v0`: cross an empty field to a goal, the first paper's first experiment."""

import dataclasses
import math
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from rq_learning.errors import InputError
from rq_learning.settings import Settings, setting
from rq_learning.tracking.task import progress_reward

Vector = NDArray[np.float32]


@dataclasses.dataclass(frozen=True)
class NavigationSettings(Settings):
    """The field and the robot, in one unit of length."""

    size: float = setting(400.0, "Side of the square field", 1e-6, 1e9)
    start: tuple[float, ...] = setting((50.0, 50.0), "Where each episode begins", length=2)
    goal: tuple[float, ...] = setting((350.0, 350.0), "Centre of the goal", length=2)
    goal_radius: float = setting(15.0, "An episode ends this near the goal", 1e-9, 1e9)
    max_move: float = setting(10.0, "Largest move in a step", 1e-9, 1e9)
    move_limit: str = setting(
        "axis", "max_move holds for each axis, or for the move's length", choices=("axis", "length")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, point in (("start", self.start), ("goal", self.goal)):
            if not 0 <= min(point) <= max(point) <= self.size:
                raise InputError(f"{name} must lie in the field, 0 to {self.size:g}, not {point}")
        if math.dist(self.start, self.goal) <= self.goal_radius:
            raise InputError(f"start {self.start} is already within goal_radius of {self.goal}")

    def fewest_steps(self) -> int:
        """Return the number of steps on a shortest path into the goal."""
        near, far = sorted(abs(to - at) for at, to in zip(self.start, self.goal, strict=True))
        radius = self.goal_radius
        if self.move_limit == "length":
            reach = math.hypot(near, far) - radius
        elif far - radius >= near:
            reach = far - radius  # the growing square of reachable points touches with a side
        else:
            reach = (near + far - math.sqrt(2 * radius**2 - (far - near) ** 2)) / 2  # a corner
        return math.ceil(reach / self.max_move)


class NavigationEnv(gym.Env[Vector, Vector]):
    """Observes the position; takes a move; rewards progress over the largest move (Eq. 19).

    Keyword arguments are the fields of `NavigationSettings`. Walls clip a move.
    """

    def __init__(self, render_mode: None = None, **settings: Any) -> None:
        if render_mode is not None:
            raise InputError("Navigation-v0 has no rendering; `rq-learning plot` draws a policy")
        self.task = task = NavigationSettings.from_mapping(settings)
        self.observation_space = Box(0.0, task.size, (2,), np.float32)
        self.action_space = Box(-task.max_move, task.max_move, (2,), np.float32)
        self._largest_move = task.max_move * (math.sqrt(2) if task.move_limit == "axis" else 1)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        self._position = list(self.task.start)
        return np.array(self._position, np.float32), {}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        task = self.task
        before = math.dist(self._position, task.goal)
        moves = zip(self._position, self._limited(action), strict=True)
        self._position = [min(max(at + move, 0.0), task.size) for at, move in moves]
        after = math.dist(self._position, task.goal)
        reward = progress_reward(before, after, self._largest_move)
        return np.array(self._position, np.float32), reward, after <= task.goal_radius, False, {}

    def _limited(self, action: Vector) -> list[float]:
        move: list[float] = np.asarray(action, dtype=np.float64).ravel().tolist()
        if len(move) != 2 or not math.isfinite(sum(move)):
            raise InputError(f"an action must be two finite numbers, not {action!r}")
        limit = self.task.max_move
        if self.task.move_limit == "axis":
            return [min(max(part, -limit), limit) for part in move]
        return [part * limit / max(math.hypot(*move), limit) for part in move]
