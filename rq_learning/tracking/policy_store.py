"""The learner node's controller, and the file that it lives in."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.catalogue import DEFAULT_ALGORITHM, create, require_same
from rq_learning.learners.controller import Controller
from rq_learning.learners.policy_file import check_writable
from rq_learning.learners.policy_keeper import REAL_ARM, PolicyKeeper, timestamp
from rq_learning.paths import state_folder, user_path
from rq_learning.settings import parse_assignments
from rq_learning.tracking.goals import with_known_goals
from rq_learning.tracking.policy_task import (
    hints_for_old_file,
    note_task,
    require_same_limits,
    require_same_task,
    task_of,
)
from rq_learning.tracking.settings import PolicySettings
from rq_learning.tracking.simulated_arm import SIMULATED_ARM
from rq_learning.tracking.task import Task

ServoMaker = Callable[[Task, int | None, dict[str, Any]], Controller[Any]]


class PolicyStore:
    """Opens or creates the controller, and saves it off the control thread.

    The constructor refuses what is wrong whatever the limits in `task`; `start` refuses the rest.
    With `make_servo`, that builds the controller from the task, the seed and the options.
    """

    def __init__(
        self,
        settings: PolicySettings,
        task: Task,
        simulated: bool,
        make_servo: ServoMaker | None = None,
    ) -> None:
        self._settings, self._simulated, self._make_servo = settings, simulated, make_servo
        self._options = parse_assignments(settings.algorithm_options or ())
        self._writer = ThreadPoolExecutor(1)
        self.algorithm = settings.algorithm or DEFAULT_ALGORITHM
        self.model: Learner[Any] | None = None
        self._path = user_path(settings.policy) if settings.policy else _dated_path()
        self.keeper = PolicyKeeper(self._path, real_arm=not simulated)
        self._saved: tuple[Learner[Any], int] | None = None  # what the file holds, by its steps
        if settings.policy:
            self._open(task)
        elif not settings.learning and make_servo is None:
            raise InputError("learning is false, so policy must name a saved policy")
        if self.model is None:
            trial = self._create(
                task
            )  # checks the options, and imports now what would stall the loop
        self.any_pace = (self.model or trial).any_pace

    def claim(self) -> None:
        """Refuse a file that another run saves to. A frozen run may share it, and saves aside."""
        self.keeper.claim(required=self._settings.learning)

    @property
    def unsaved(self) -> bool:
        """Whether there is learning to keep. A simulation's is kept only in a file of its own."""
        model, settings = self.model, self._settings
        if model is None or self._saved == (model, model.num_timesteps):
            return False
        if self._simulated:
            return bool(settings.policy) and not model.notes.get(REAL_ARM)
        return bool(settings.policy or model.num_timesteps or self._saved)

    def start(self, task: Task) -> Controller[Any]:
        """Return the controller for the task."""
        if self.model is not None:
            require_same_limits(self.model, self._path, task)
            # A real camera sees what it saw, whatever `half_view` is guessed to be.
            self.model.set_env(task.spaces, rescaled=not self._simulated)
        controller = self.model or self._create(task)
        if isinstance(controller, Learner):
            self.model = controller
            note_task(controller, with_known_goals(task, controller))
            controller.notes.pop(SIMULATED_ARM, None)
            if self._settings.simulated_arm:
                controller.notes[SIMULATED_ARM] = list(self._settings.simulated_arm)
        return controller

    def note_goals(self, task: Task) -> None:
        """Keep the task's goals with the policy, as something to save."""
        if self.model is not None:
            note_task(self.model, task)
            self._saved = (self.model, -1)

    def reset(self, task: Task) -> Controller[Any]:
        """Return a controller that has learned nothing. Wait for `back_up` first."""
        if self.model is not None:
            self._options, self.model = vars(self.model.settings), None
        return self.start(task)

    def back_up(self) -> Future[Path]:
        """Start writing the policy as it is now to a file that no later save replaces."""
        saved = self._learner().saved()
        return self._in_background(lambda: self.keeper.save_beside("before-reset", *saved))

    def save(self) -> Future[Path]:
        """Start saving the policy as it is now."""
        model = self._learner()
        header, arrays = model.saved()

        def write() -> Path:
            path = self.keeper.save(header, arrays)
            self._saved = (model, header["num_timesteps"])
            return path

        return self._in_background(write)

    def _learner(self) -> Learner[Any]:
        if self.model is None:
            raise InputError("there is no policy to save")
        return self.model

    def _in_background(self, write: Callable[[], Path]) -> Future[Path]:
        def write_in_folder() -> Path:
            if not self._settings.policy:
                self._path.parent.mkdir(parents=True, exist_ok=True)
            return write()

        return self._writer.submit(write_in_folder)

    def _open(self, task: Task) -> None:
        settings, path = self._settings, self._path
        if self._make_servo is not None:
            raise InputError(f"{self.algorithm} is a servo, and has no policy file")
        if settings.learning:
            check_writable(path)
            if not path.exists():
                return
        model = self.keeper.open(hints_for_old_file(path, settings.period))
        known = task_of(model)
        blank = not (model.num_timesteps or (known and known.taught))
        if settings.learning and model.notes.get(REAL_ARM) and blank:
            return  # left by a run that never moved, whose settings the user may be correcting
        self.model = model
        require_same_task(model, path, task, real_arm=not self._simulated)
        require_same(model, path, settings.algorithm, self._options)
        self.algorithm, self._saved = model.algorithm, (model, model.num_timesteps)

    def _create(self, task: Task) -> Controller[Any]:
        if self._make_servo is not None:
            return self._make_servo(task, self._settings.seed, self._options)
        return create(self.algorithm, task.spaces, self._settings.seed, self._options, task.hints)


def _dated_path() -> Path:
    return state_folder() / f"policy-{timestamp()}.npz"
