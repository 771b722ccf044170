"""One control step without episodes: learn from the last move, then track or search."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.scara.limits import Limits, within_speed
from rq_learning.scara.motor_gains import MotorGains
from rq_learning.scara.rig import CONTROL_PERIOD, View
from rq_learning.scara.search import REAL_EXTENT, SIMULATED_EXTENT, Search
from rq_learning.scara.task import feature_reward
from rq_learning.settings import Settings, setting

GENTLEST_SHARE = 0.35  # of the top speed, on the first step
_CORNERED = 0.15  # [rad] from a joint limit
_NEAR_EDGE = 0.5  # of half the view


class Controller(Protocol):
    """A learner or a servo."""

    def start_episode(self) -> None: ...
    def act(self, observation: Any) -> Any: ...
    def observe(
        self, observation: Any, action: Any, reward: float, next_observation: Any
    ) -> None: ...
    def predict(self, observation: Any, state: Any = ...) -> tuple[Any, Any]: ...


@dataclass(frozen=True)
class Period(Settings):
    """The pace of the control loop."""

    period: float = setting(CONTROL_PERIOD, "Time between commands [s]", 0.02, 0.5)


@dataclass(frozen=True)
class TrackerSettings(Period, View):
    """How the arm behaves around its learning."""

    learning: bool = setting(True, "False runs the policy frozen, with no exploration")
    gentle_steps: int = setting(
        15, "Steps after enabling over which the speed rises from 35% to full", 0, 10_000
    )
    search_radius: float | None = setting(
        None,
        f"How far the joints search from where the target was lost [rad]; unset: {REAL_EXTENT[0]}, "
        f"or {SIMULATED_EXTENT[0]} in simulation",
        low=0,
        high=7,
    )
    search_timeout: float | None = setting(
        None,
        f"When the search gives up [s]; unset: {REAL_EXTENT[1]:g}, or never in simulation",
        low=0,
        high=3600,
    )

    def new_search(self, centre: Floats, heading: Floats | None, simulated: bool) -> Search:
        radius, timeout = SIMULATED_EXTENT if simulated else REAL_EXTENT
        return Search(
            centre,
            radius if self.search_radius is None else self.search_radius,
            timeout if self.search_timeout is None else self.search_timeout,
            heading,
        )


class Tracker:
    """Drives a controller from features: ΔPx, ΔPy [m] (NaN when unseen), θ1, θ2 [rad]."""

    def __init__(
        self, controller: Controller, limits: Limits, settings: TrackerSettings, simulated: bool
    ) -> None:
        self.controller = controller
        self.limits = limits
        self.learning = settings.learning
        self.reward = math.nan
        self._simulated = simulated
        self._settings = settings
        self._motors = MotorGains(2)
        self._home: Floats | None = None
        self.restart()
        self.hold()

    def restart(self) -> None:
        """Make the next moves gentle, and allow a new search."""
        self._steps_moving = 0
        self._search: Search | None = None

    def hold(self) -> Floats:
        """Return a zero command for a step in which the arm may not move."""
        self.state = "holding"
        self._motors.interrupt()
        self._command = np.zeros(2)
        self.interrupt()
        return self._command

    def interrupt(self) -> None:
        """Forget the last steps: the next features do not follow from them."""
        self._features: Floats | None = None
        self._frozen_state: Any = None
        self.controller.start_episode()

    def step(self, features: Floats, duration: float) -> Floats:
        """Return the joint velocities [rad/s]. `duration` [s] is infinite after a gap in frames."""
        joints = features[2:]
        if self._home is None:
            self._home = joints
        self._motors.add(self._command, min(duration, 1.0), joints)
        seen = bool(np.isfinite(features[:2]).all())
        if not seen and self._search is None:
            self._search = self._new_search(joints)
        if not seen or math.isinf(duration):
            self.interrupt()
        wanted = self._track(features) if seen else self._look(joints, duration)
        progress = min(1.0, (self._steps_moving + 1) / (self._settings.gentle_steps + 1))
        share = GENTLEST_SHARE + (1 - GENTLEST_SHARE) * progress**3
        self._steps_moving += bool(wanted.any())
        # The guard enforces the limits; applying them here too teaches what was really commanded.
        wanted = within_speed(wanted, share * self.limits.velocity)
        self._command = self.limits.allowed(wanted, joints, self._motors.gains)
        return self._command

    def _track(self, features: Floats) -> Floats:
        self._search = None
        self.state = "learning" if self.learning else "frozen"
        if self._features is not None:
            step_angle = self.limits.velocity.max() * self._settings.period
            self.reward = feature_reward(self._features, features, step_angle)
            if self.learning:
                self.controller.observe(self._features, self._command, self.reward, features)
        self._features = features
        if self.learning:
            action = self.controller.act(features)
        else:
            action, self._frozen_state = self.controller.predict(features, self._frozen_state)
        return np.asarray(action, dtype=np.float64)

    def _new_search(self, joints: Floats) -> Search:
        room = np.minimum(joints - self.limits.lower, self.limits.upper - joints).min()
        if self._simulated and room < _CORNERED and self._home is not None:
            # The elbow may have flipped, and nothing near this pose can follow the target then.
            return self._settings.new_search(self._home, None, self._simulated)
        return self._settings.new_search(joints, self._heading(), self._simulated)

    def _heading(self) -> Floats | None:
        """Return the policy's way to where the target last was, if that was near the edge."""
        last = self._features
        if last is None or math.hypot(*last[:2]) < _NEAR_EDGE * self._settings.half_view:
            return None
        return np.asarray(self.controller.predict(last)[0], dtype=np.float64)

    def _look(self, joints: Floats, duration: float) -> Floats:
        assert self._search is not None
        duration = self._settings.period if math.isinf(duration) else duration
        command = self._search.command(joints, duration, self.limits, self._motors.gains)
        self.state = "target lost" if self._search.given_up else "searching"
        return command
