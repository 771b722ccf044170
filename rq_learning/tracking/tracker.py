"""One control step without episodes: learn from the last move, then track or search."""

import math
from typing import Any

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.controller import Controller
from rq_learning.safety.drive_model import DriveModel
from rq_learning.safety.fault import Fault
from rq_learning.safety.image_check import ImageCheck
from rq_learning.safety.limits import Limits, within_speed
from rq_learning.safety.unwrapper import Unwrapper
from rq_learning.tracking.checkpoints import Checkpoints
from rq_learning.tracking.lookout import Lookout
from rq_learning.tracking.search import PATIENCE, Search
from rq_learning.tracking.settings import TrackerSettings
from rq_learning.tracking.task import Task

GENTLEST_SHARE = 0.35  # of the top speed, on the first step
_CORNERED = 0.15  # [rad] from a joint limit
_NEAR_EDGE = 0.5  # of half the view
_LONGEST_STEP = 1.0  # [s] that a gap in the frames counts for


class Tracker:
    """Drives a controller from the task's observations."""

    def __init__(
        self, controller: Controller[Any], task: Task, settings: TrackerSettings, simulated: bool
    ) -> None:
        self.learning = settings.learning
        self.reward = math.nan
        self.task, self.drive = task, DriveModel(task.limits)
        self._simulated = simulated
        self._settings = settings
        self._unwrapper = Unwrapper()
        self._home: Floats | None = None
        self.use(controller)
        self.restart()

    @property
    def limits(self) -> Limits:
        return self.task.limits

    @property
    def fault(self) -> Fault | None:
        """Why the guard must stop the arm. It stands, and the tracker holds, until `restart`."""
        return self._image.fault

    @property
    def suspicious(self) -> bool:
        """Whether the last steps may yet turn out to have been wrong."""
        return self._image.suspect_for > 0

    def set_task(self, task: Task) -> None:
        """Go on within other limits."""
        self.task, self.drive.limits = task, task.limits

    def use(self, controller: Controller[Any]) -> None:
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
        """Forget the last steps: the next observation does not follow from them."""
        self._observation: Floats | None = None
        self._frozen_state: Any = None
        self.controller.start_episode()

    def step(self, observation: Floats, duration: float) -> Floats:
        """Return the joint velocities. `duration` [s] is infinite after a gap in the frames."""
        if self.fault is not None:
            return self.hold()
        target, readings = self.task.split(observation)
        joints = self._unwrapper.positions(readings, self.limits)
        observation, elapsed = self.task.joined(target, joints), min(duration, _LONGEST_STEP)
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
            self._image.add(self.task.error(observation), joints, elapsed, self.limits)
        if self._image.fault is not None:
            self.unlearn(self._image.fault.age)
            return self.hold()
        wanted = (
            self._track(observation)
            if search is None
            else self._look(search, observation, duration)
        )
        progress = min(1.0, (self._steps_moving + 1) / (self._settings.gentle_steps + 1))
        share = GENTLEST_SHARE + (1 - GENTLEST_SHARE) * progress**3
        self._steps_moving += bool(wanted.any())
        # The guard enforces the limits; applying them here too teaches what was really commanded.
        wanted = within_speed(wanted, share * self.limits.velocity)
        self._command = self.drive.allowed(wanted, joints)
        return self._command

    def _track(self, observation: Floats) -> Floats:
        self.state = "learning" if self.learning else "frozen"
        if self._observation is not None:
            self.reward = self.task.reward(self._observation, observation)
            if self.learning:
                self.controller.observe(self._observation, self._command, self.reward, observation)
        self._observation = observation
        if self.learning:
            action = self.controller.act(observation)
        else:
            action, self._frozen_state = self.controller.predict(observation, self._frozen_state)
        command = np.asarray(action, dtype=np.float64)
        return self._image.restrained(command, self.drive.direction, self.limits)

    def _new_search(self, joints: Floats) -> Search:
        extent = self._settings.search_extent(self._simulated)
        room = np.minimum(joints - self.limits.lower, self.limits.upper - joints).min()
        if self._simulated and room < _CORNERED and self._home is not None:
            # The elbow may have flipped, and nothing near this pose can follow the target then.
            return Search(self._home, *extent)
        return Search(joints, *extent, self._heading())

    def _heading(self) -> Floats | None:
        """Return the policy's way to where the target last was, if that was near the edge."""
        last = self._observation
        if last is None or math.hypot(*self.task.error(last)) < _NEAR_EDGE:
            return None
        return self._way_to(last)

    def _way_to(self, observation: Floats) -> Floats:
        return np.asarray(self.controller.predict(observation)[0], dtype=np.float64)

    def _look(self, search: Search, observation: Floats, duration: float) -> Floats:
        _, joints = self.task.split(observation)
        duration = self.task.period if math.isinf(duration) else duration
        if np.isfinite(observation).all():
            command = search.toward_glimpse(self._way_to(observation), joints, duration, self.drive)
        else:
            command = search.command(joints, duration, self.drive)
        self.state = "target lost" if search.given_up else "searching"
        return command
