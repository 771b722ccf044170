"""`Feeding-v0`: steer to any one of several reward areas, seen by distance and bearing."""

import dataclasses
import math
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from rq_learning.arrays import Pixels
from rq_learning.errors import InputError
from rq_learning.settings import Settings, require_known, setting

Vector = NDArray[np.float32]

FORWARD, LEFT, RIGHT = range(3)
MAX_AREAS = 100
# Centres of the first areas, as shares of the arena's side.
_USUAL_CENTRES = ((0.25, 0.25), (0.75, 0.75), (0.25, 0.75), (0.75, 0.25))
_START_DRAWS = 10_000
_PICTURE_SIDE = 400  # [pixels]


@dataclasses.dataclass(frozen=True)
class FeedingSettings(Settings):
    """The arena and the agent's moves."""

    areas: int | tuple[tuple[float, ...], ...] = setting(
        2, "How many reward areas there are, or the (x, y) of each", 0
    )
    area_radius: float = setting(5.0, "Radius of a reward area", 1e-6)
    size: float = setting(100.0, "Side of the square arena", 1e-6, 1e9)
    stride: float = setting(2.0, "Length of a forward move", 1e-6)
    turn: float = setting(math.radians(30), "Angle of a turn [rad]", 1e-6, math.pi)

    def centres(self) -> list[tuple[float, ...]]:
        """Return the (x, y) of each area. Counted ones past the fourth lie scattered."""
        count = self.areas if isinstance(self.areas, int) else len(self.areas)
        if not 1 <= count <= MAX_AREAS:
            raise InputError(f"there must be 1 to {MAX_AREAS} areas, not {count}")
        if isinstance(self.areas, int):
            scattered = np.random.default_rng(0).uniform(0.1, 0.9, (count, 2)).tolist()
            return [
                (x * self.size, y * self.size) for x, y in [*_USUAL_CENTRES, *scattered][:count]
            ]
        for centre in self.areas:
            if len(centre) != 2 or max(centre) > self.size:
                raise InputError(f"an area must be (x, y) from 0 to {self.size:g}, not {centre}")
        return list(self.areas)


class FeedingEnv(gym.Env[Any, Any]):
    """Observes the distance and bearing [rad, positive to the left] of each area in turn.

    Actions are forward, turn left and turn right. Entering an area earns 1 and ends the episode.
    Keyword arguments are the fields of `FeedingSettings`. `bearings` lists the observation's
    dimensions that wrap round.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 15}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        if render_mode is not None:
            require_known(render_mode, self.metadata["render_modes"], "render_mode")
        self.render_mode = render_mode
        self.settings = FeedingSettings.from_mapping(settings)
        self.centres = self.settings.centres()
        count, diagonal = len(self.centres), math.hypot(self.settings.size, self.settings.size)
        self.observation_space = Box(
            np.array([0, -math.pi] * count, np.float32),
            np.array([diagonal, math.pi] * count, np.float32),
        )
        self.action_space = Discrete(3)
        self.bearings = tuple(range(1, 2 * count, 2))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        size = self.settings.size
        for _ in range(_START_DRAWS):
            x, y, turns = self.np_random.random(3).tolist()
            self.x, self.y, self.heading = x * size, y * size, turns * math.tau
            observation, fed = self._look()
            if not fed:
                return observation, {}
        raise InputError("the areas cover the arena and leave nowhere to start; lower area_radius")

    def step(self, action: int) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        settings = self.settings
        if action == FORWARD:
            x = self.x + settings.stride * math.cos(self.heading)
            y = self.y + settings.stride * math.sin(self.heading)
            size = settings.size
            self.x = 0.0 if x < 0 else size if x > size else x
            self.y = 0.0 if y < 0 else size if y > size else y
        elif action == LEFT:
            self.heading += settings.turn
        elif action == RIGHT:
            self.heading -= settings.turn
        else:
            raise InputError(
                f"an action must be 0 (forward), 1 (left) or 2 (right), not {action!r}"
            )
        observation, fed = self._look()
        return observation, float(fed), fed, False, {}

    def render(self) -> Any:
        return None if self.render_mode is None else self._picture()

    def _look(self) -> tuple[Vector, bool]:
        """Return the observation, and whether the agent is in an area."""
        values: list[float] = []
        for x, y in self.centres:
            east, north = x - self.x, y - self.y
            bearing = math.remainder(math.atan2(north, east) - self.heading, math.tau)
            values += math.hypot(east, north), bearing
        return np.array(values, np.float32), min(values[::2]) <= self.settings.area_radius

    def _picture(self) -> Pixels:
        """Draw the areas as green discs and the agent as a blue arrowhead, with y upwards."""
        size = self.settings.size
        ticks = (np.arange(_PICTURE_SIDE) + 0.5) * size / _PICTURE_SIDE
        pixels = ticks + 1j * ticks[::-1, None]
        picture = np.full((*pixels.shape, 3), (246, 244, 238), np.uint8)
        for centre in self.centres:
            picture[abs(pixels - complex(*centre)) <= self.settings.area_radius] = (76, 175, 110)
        seen = (pixels - complex(self.x, self.y)) * np.exp(-1j * self.heading) / (0.03 * size)
        ahead, aside = seen.real, abs(seen.imag)
        picture[(ahead < 1 - 2.5 * aside) & (ahead > 0.6 * -aside - 0.4)] = (31, 90, 166)
        return picture
