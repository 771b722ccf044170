"""One control step without episodes: learn from the last move, then track or search."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.safety.drive_model import DriveModel
from rq_learning.safety.fault import Fault
from rq_learning.safety.image_check import ImageCheck
from rq_learning.safety.limits import Limits, within_speed
from rq_learning.safety.unwrapper import Unwrapper
from rq_learning.scara.checkpoints import Checkpoints
from rq_learning.scara.lookout import Lookout
from rq_learning.scara.rig import CONTROL_PERIOD, View
from rq_learning.scara.search import PATIENCE, REAL_EXTENT, SIMULATED_EXTENT, Search
from rq_learning.scara.task import feature_reward
from rq_learning.settings import Settings, setting

GENTLEST_SHARE = 0.35  # of the top speed, on the first step
_CORNERED = 0.15  # [rad] from a joint limit
_NEAR_EDGE = 0.5  # of half the view
_LONGEST_STEP = 1.0  # [s] that a gap in the frames counts for


class Controller(Protocol):
    """A learner or a servo."""

    def start_episode(self) -> None: ...
    def act(self, observation: Any) -> Any: ...
    def observe(
        self, observation: Any, action: Any, reward: float, next_observation: Any
    ) -> None: ...
    def predict(self, observation: Any, state: Any = ...) -> tuple[Any, Any]: ...
    def saved(self) -> Any: ...
    def restore(self, saved: Any) -> None: ...


@dataclass(frozen=True)
class Period(Settings):
    """The pace of the control loop."""

    period: float = setting(CONTROL_PERIOD, "Time between commands [s]", 0.02, 0.5)


@dataclass(frozen=True)
class TrackerSettings(Period, View):
    """How the arm behaves around its learning."""

    learning: bool = setting(True, "False runs the policy frozen, with no exploration")
    gentle_steps: int = setting(
        15, "Steps after each stop or pause over which the speed rises from 35% to full", 0, 10_000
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

    def new_search(self, centre: Floats, heading: Floats | None, simulated: bool) -> Search:
        radius, timeout = SIMULATED_EXTENT if simulated else REAL_EXTENT
        return Search(
            centre,
            radius if self.search_radius is None else self.search_radius,
            timeout if self.search_timeout is None else self.search_timeout,
            heading,
        )


class Tracker:
    """Drives a controller from features: the target's [m] (NaN when unseen), then the joints'."""

    def __init__(
        self, controller: Controller, limits: Limits, settings: TrackerSettings, simulated: bool
    ) -> None:
        self.learning = settings.learning
        self.reward = math.nan
        self.drive = DriveModel(limits)
        self._simulated = simulated
        self._settings = settings
        self._unwrapper = Unwrapper()
        self._home: Floats | None = None
        self.use(controller)
        self.restart()

    @property
    def limits(self) -> Limits:
        return self.drive.limits

    @property
    def fault(self) -> Fault | None:
        """Why the guard must stop the arm. It stands, and the tracker holds, until `restart`."""
        return self._image.fault

    @property
    def suspicious(self) -> bool:
        """Whether the last steps may yet turn out to have been wrong."""
        return self._image.suspect_for > 0

    def use(self, controller: Controller) -> None:
        """Go on, gently, with another controller."""
        self.controller = controller
        self._checkpoints = Checkpoints(controller.saved)
        self.hold()

    def restart(self) -> None:
        """Begin anew after a stop: the image must prove itself again, and a new search is due."""
        self._image = ImageCheck()
        self._lookout = Lookout()
        self.hold()

    def unlearn(self, age: float) -> None:
        """Take back what the last `age` [s] of motion taught."""
        self.controller.restore(self._checkpoints.before(age))
        self.drive.forget()
        self.interrupt()

    def unlearn_suspect_steps(self) -> None:
        if self.suspicious:
            self.unlearn(self._image.suspect_for)

    def hold(self) -> Floats:
        """Return a zero command for a step in which the arm may not move. The next is gentle."""
        self.state = "holding"
        self.drive.interrupt()
        self._steps_moving = 0
        self._command = np.zeros(len(self.limits))
        self.interrupt()
        return self._command

    def interrupt(self) -> None:
        """Forget the last steps: the next features do not follow from them."""
        self._features: Floats | None = None
        self._frozen_state: Any = None
        self.controller.start_episode()

    def step(self, features: Floats, duration: float) -> Floats:
        """Return the joint velocities. `duration` [s] is infinite after a gap in the frames."""
        if self.fault is not None:
            return self.hold()
        target, readings = np.split(features, [-len(self.limits)])
        joints = self._unwrapper.positions(readings, self.limits)
        features, elapsed = np.concatenate([target, joints]), min(duration, _LONGEST_STEP)
        if self._home is None:
            self._home = joints
        self.drive.add(self._command, elapsed, joints)
        self._checkpoints.advance(elapsed, self.learning)
        seen = bool(np.isfinite(target).all())
        self._lookout.update(seen, elapsed, lambda: self._new_search(joints))
        search = self._lookout.search
        if search is not None or math.isinf(duration):
            self.interrupt()
        if search is not None and search.elapsed > PATIENCE:
            self._image.interrupt()
        else:
            self._image.add(target / self._settings.half_view, joints, elapsed, self.limits)
        if self._image.fault is not None:
            self.unlearn(self._image.fault.age)
            return self.hold()
        wanted = self._track(features) if search is None else self._look(search, features, duration)
        progress = min(1.0, (self._steps_moving + 1) / (self._settings.gentle_steps + 1))
        share = GENTLEST_SHARE + (1 - GENTLEST_SHARE) * progress**3
        self._steps_moving += bool(wanted.any())
        # The guard enforces the limits; applying them here too teaches what was really commanded.
        wanted = within_speed(wanted, share * self.limits.velocity)
        self._command = self.drive.allowed(wanted, joints)
        return self._command

    def _track(self, features: Floats) -> Floats:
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
        command = np.asarray(action, dtype=np.float64)
        return self._image.restrained(command, self.drive.direction, self.limits)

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
        return self._way_to(last)

    def _way_to(self, features: Floats) -> Floats:
        return np.asarray(self.controller.predict(features)[0], dtype=np.float64)

    def _look(self, search: Search, features: Floats, duration: float) -> Floats:
        joints = features[-len(self.limits) :]
        duration = self._settings.period if math.isinf(duration) else duration
        if np.isfinite(features).all():
            command = search.toward_glimpse(self._way_to(features), joints, duration, self.drive)
        else:
            command = search.command(joints, duration, self.drive)
        self.state = "target lost" if search.given_up else "searching"
        return command
