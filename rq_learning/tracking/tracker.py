"""One control step without episodes: learn from the last move, then track or search."""

import math
from typing import Any

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.learners.base import Learner
from rq_learning.learners.controller import Controller
from rq_learning.safety.drive_model import DriveModel
from rq_learning.safety.fault import Fault
from rq_learning.safety.image_check import ImageCheck
from rq_learning.safety.limits import Limits, within_speed
from rq_learning.safety.unwrapper import Unwrapper
from rq_learning.safety.workspace import FEW_JOINTS
from rq_learning.tracking.arrival import Arrival
from rq_learning.tracking.checkpoints import Checkpoints
from rq_learning.tracking.goals import told_to
from rq_learning.tracking.lookout import Lookout
from rq_learning.tracking.search import PATIENCE, REAL_EXTENT, Homing, Search
from rq_learning.tracking.settings import TrackerSettings
from rq_learning.tracking.task import CONTROL_PERIOD, Task

GENTLEST_SHARE = 0.35  # of the top speed, on the first step
LOSS_REWARD = -0.5  # as for half of the largest move, away from the target
_CORNERED = 0.15  # [rad] from a joint limit
_NEAR_EDGE = 0.5  # of half the view
_TROUBLE_TIME = 2.0  # [s] for which a controller must say that it cannot cope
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
        self._blamed = False
        self.use(controller)
        self.restart()

    @property
    def limits(self) -> Limits:
        return self.task.limits

    @property
    def fault(self) -> Fault | None:
        """Why the guard must stop the arm. It stands, and the tracker holds, until `restart`."""
        return self._image.fault or self._trouble

    @property
    def on_target(self) -> bool:
        """Whether the arm rests, with the target within the tolerance of its goal."""
        return self._arrival.reached

    @property
    def suspicious(self) -> bool:
        """Whether the last steps may yet turn out to have been wrong."""
        return self._image.suspect_for > 0

    def set_task(self, task: Task) -> None:
        """Go on within other limits, or toward other goals."""
        if task.features != self.task.features:
            self._image.interrupt()
            self.hold()
        self.task, self.drive.limits = task, task.limits

    def use(self, controller: Controller[Any]) -> None:
        """Go on, gently, with another controller."""
        self.controller = controller
        self._checkpoints = Checkpoints(controller.saved)
        self.hold()

    def restart(self) -> None:
        """Begin anew after a stop: the image must prove itself again, and a new search is due."""
        self._image = ImageCheck()
        self._trouble: Fault | None = None
        self._troubled_for = 0.0
        self._lookout = Lookout()
        self._home: Floats | None = None
        self.drive.centre_box()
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
        self._time_moving = 0.0
        self._arrival = Arrival(self._settings.tolerance)
        self.command = np.zeros(len(self.limits))
        self.interrupt()
        return self.command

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
        self.drive.add(self.command, elapsed, joints)
        self._checkpoints.advance(elapsed, self.learning)
        seen = bool(np.isfinite(target).all())
        if not seen and math.isfinite(duration):
            self._note_loss(duration)
        self._lookout.update(seen, elapsed, lambda: self._new_search(joints))
        search = self._lookout.search
        if math.isinf(duration) or not (search is None or self._predicts_during(search)):
            if not seen and math.isfinite(duration):
                self._blame_pose(observation, duration)
            self.interrupt()
        if seen and self._blamed:
            self._clear_pose(observation)
        if search is not None and search.elapsed > PATIENCE:
            self._image.interrupt()
        else:
            self._image.add(self.task.error(observation), joints, elapsed, self.limits)
        trouble = self.controller.trouble
        self._troubled_for = self._troubled_for + elapsed if trouble else 0.0
        if trouble and self._troubled_for > _TROUBLE_TIME:
            self._trouble = Fault(trouble, 3 * _TROUBLE_TIME)
        if self.fault is not None:
            self.unlearn(self.fault.age)
            return self.hold()
        duration = self.task.period if math.isinf(duration) else duration
        self._arrival.add(self.task, observation, duration)
        if search is None:
            wanted = self._track(observation, duration)
        else:
            wanted = self._look(search, observation, duration)
        # The guard enforces the limits; applying them here too teaches what was really commanded.
        wanted = within_speed(wanted, self._gentle_share() * self.limits.velocity)
        self._time_moving += duration * bool(wanted.any())
        self.command = self.drive.allowed(wanted, joints)
        return self.command

    def _gentle_share(self) -> float:
        step = max(self.task.period, CONTROL_PERIOD)
        progress = (self._time_moving + step) / (step * (self._settings.gentle_steps + 1))
        return GENTLEST_SHARE + (1 - GENTLEST_SHARE) * min(1.0, progress) ** 3

    def _note_loss(self, duration: float) -> None:
        """Penalise a model-free learner's step that has let the target out by the image's edge.

        Else it would learn there only from the steps that kept the target, and repeat the others.
        """
        last, learner = self._observation, self.controller
        if not isinstance(learner, Learner) or learner.bridges_gaps or not self._near_edge(last):
            return
        # While it pushes the target out and the search brings it back, the image seems fixed.
        self._image.skip_gap()
        if self.learning and last is not None:
            self.reward, told = LOSS_REWARD, self._told(last)
            learner.observe(told, self.command, self.reward, told, True, duration=duration)

    def _blame_pose(self, observation: Floats, duration: float) -> None:
        """Penalise the step at which a learner with spare joints gives up predicting the target."""
        last, learner = self._observation, self.controller
        spare = len(self.limits) > len(self.task.features)
        predicting = isinstance(learner, Learner) and learner.bridges_gaps
        if self.learning and spare and predicting and last is not None:
            self.reward, self._blamed = LOSS_REWARD, True
            before, after = self._told(last), self._told(observation)
            learner.observe(before, self.command, self.reward, after, True, duration=duration)

    def _clear_pose(self, observation: Floats) -> None:
        """Show the learner the first sighting after a loss, before the arm moves toward it.

        If the arm has waited, the target shows from the pose that was blamed, and that clears it.
        """
        self._blamed, told = False, self._told(observation)
        if self.learning:
            self.controller.observe(told, 0 * self.command, 0.0, told, truncated=True)

    def _near_edge(self, observation: Floats | None) -> bool:
        return observation is not None and math.hypot(*self.task.error(observation)) >= _NEAR_EDGE

    def _predicts_during(self, search: Search) -> bool:
        """Whether the controller follows the target through what may be a brief occlusion."""
        following = self._observation is not None and not search.given_up
        return following and self.controller.bridges_gaps and search.elapsed < PATIENCE

    def _track(self, observation: Floats, duration: float) -> Floats:
        self.state = "learning" if self.learning else "frozen"
        before, self._observation, told = self._observation, observation, self._told(observation)
        if before is not None:
            self.reward = self.task.reward(before, observation)
            if self.learning:
                reward = 0.0 if math.isnan(self.reward) else self.reward
                self.controller.observe(
                    self._told(before), self.command, reward, told, duration=duration
                )
        if self.learning:
            action = self.controller.act(told)
        else:
            action, self._frozen_state = self.controller.predict(
                told, self._frozen_state, duration=duration
            )
        command = within_speed(np.asarray(action, dtype=np.float64), self.limits.velocity)
        return self._image.restrained(command, self.drive)

    def _told(self, observation: Floats) -> Floats:
        return told_to(self.controller, self.task, observation)

    def _new_search(self, joints: Floats) -> Search:
        extent = self._settings.search_extent(self._simulated)
        when_lost = self._settings.when_lost or ("search" if len(joints) <= FEW_JOINTS else "wait")
        if when_lost == "wait":
            return Search(joints, REAL_EXTENT[0], PATIENCE)
        if when_lost == "home" and self._home is not None:
            return Homing(joints, self._home)
        room = np.minimum(joints - self.limits.lower, self.limits.upper - joints).min()
        if self._simulated and room < _CORNERED and self._home is not None:
            # The elbow may have flipped, and nothing near this pose can follow the target then.
            return Search(self._home, *extent)
        return Search(joints, *extent, self._heading())

    def _heading(self) -> Floats | None:
        """Return the policy's way to where the target last was, if that was near the edge."""
        last = self._observation
        return self._way_to(last) if last is not None and self._near_edge(last) else None

    def _way_to(self, observation: Floats) -> Floats:
        return np.asarray(self.controller.predict(self._told(observation))[0], dtype=np.float64)

    def _look(self, search: Search, observation: Floats, duration: float) -> Floats:
        _, joints = self.task.split(observation)
        if self._predicts_during(search):
            return search.toward_glimpse(
                self._track(observation, duration), joints, duration, self.drive
            )
        if np.isfinite(observation).all():
            command = search.toward_glimpse(self._way_to(observation), joints, duration, self.drive)
        else:
            command = search.command(joints, duration, self.drive)
        self.state = "target lost" if search.given_up else "searching"
        return command
