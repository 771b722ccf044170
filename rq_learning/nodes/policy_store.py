"""The learner node's controller, and the file that it lives in."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.catalogue import DEFAULT_ALGORITHM, create, require_same
from rq_learning.learners.policy_file import check_writable
from rq_learning.learners.policy_keeper import REAL_ARM, PolicyKeeper, timestamp
from rq_learning.learners.spaces import Spaces
from rq_learning.nodes.parameters import LearnerSettings
from rq_learning.nodes.policy_setup import Setup, require_limits, require_view
from rq_learning.paths import user_path
from rq_learning.safety.limits import Limits, LimitSettings
from rq_learning.scara.description import JOINTS, scara_axes
from rq_learning.scara.rig import Rig
from rq_learning.scara.task import GOAL, tracking_spaces
from rq_learning.scara.tracker import Controller
from rq_learning.servos import SERVOS
from rq_learning.settings import field_types, parse_assignments


class PolicyStore:
    """Opens or creates the controller, and saves it off the control thread.

    The constructor refuses what is wrong whatever the arm's limits; `start` refuses the rest.
    """

    def __init__(self, settings: LearnerSettings) -> None:
        self._settings = settings
        self._options = parse_assignments(settings.algorithm_options or ())
        self._writer = ThreadPoolExecutor(1)
        self.algorithm = settings.algorithm or DEFAULT_ALGORITHM
        self.model: Learner[Any] | None = None
        self._setup = Setup(settings.joints, settings.period)
        self._path = user_path(settings.policy) if settings.policy else _dated_path()
        self.keeper = PolicyKeeper(self._path, real_arm=not settings.simulated)
        self._saved: tuple[Learner[Any], int] | None = None  # what the file holds, by its steps
        if settings.policy:
            self._open()
        elif not settings.learning and self.algorithm not in SERVOS:
            raise InputError("learning is false, so policy must name a saved policy")
        if (
            self.model is None
        ):  # checks the options, and imports now what would stall the loop later
            self._create(LimitSettings().limits(JOINTS, scara_axes()))

    def claim(self) -> None:
        """Refuse a file that another run saves to. A frozen run may share it, and saves aside."""
        self.keeper.claim(required=self._settings.learning)

    @property
    def unsaved(self) -> bool:
        """Whether there is learning to keep. A simulation's is kept only in a file of its own."""
        model, settings = self.model, self._settings
        if model is None or self._saved == (model, model.num_timesteps):
            return False
        if settings.simulated:
            return bool(settings.policy) and not model.notes.get(REAL_ARM)
        return bool(settings.policy or model.num_timesteps or self._saved)

    def start(self, limits: Limits) -> Controller:
        """Return the controller for an arm with these limits."""
        if self.model is not None:
            require_limits(self.model, self._path, self._spaces(limits))
            self.model.set_env(self._spaces(limits))
        controller = self.model or self._create(limits)
        if isinstance(controller, Learner):
            self.model = controller
            self._setup.note_in(controller)
        return controller

    def reset(self, limits: Limits) -> Controller:
        """Return a controller that has learned nothing. Wait for `back_up` first."""
        if self.model is not None:
            self._options, self.model = vars(self.model.settings), None
        return self.start(limits)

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

    def _open(self) -> None:
        settings, path = self._settings, self._path
        if self.algorithm in SERVOS:
            raise InputError(f"{self.algorithm} is a servo, and has no policy file")
        if settings.learning:
            check_writable(path)
            if not path.exists():
                return
        model = self.keeper.open()
        if settings.learning and model.notes.get(REAL_ARM) and not model.num_timesteps:
            return  # left by a run that never moved, whose settings the user may be correcting
        self.model = model
        if (model.observation_space.shape, model.action_space.shape) != ((4,), (2,)):
            raise InputError(
                f"{path} is for other spaces: observations of shape "
                f"{model.observation_space.shape} and actions of shape {model.action_space.shape}"
            )
        require_same(model, path, settings.algorithm, self._options)
        self._setup.require_of(model, path, real_arm=not settings.simulated)
        require_view(model, path, settings.half_view)
        self.algorithm, self._saved = model.algorithm, (model, model.num_timesteps)

    def _spaces(self, limits: Limits) -> Spaces:
        view = self._settings.half_view
        return Spaces(*tracking_spaces(view, limits.lower, limits.upper, limits.velocity))

    def _create(self, limits: Limits) -> Controller:
        spaces, seed = self._spaces(limits), self._settings.seed
        if self.algorithm in SERVOS:
            rig = {k: v for k, v in self._options.items() if k in field_types(Rig)}
            own = {k: v for k, v in self._options.items() if k not in rig}
            actions: Any = spaces.action_space
            return SERVOS[self.algorithm](actions, Rig(**rig), self._settings.period, seed, **own)
        return create(self.algorithm, spaces, seed, self._options, GOAL)


def _dated_path() -> Path:
    home = user_path(os.environ.get("ROS_HOME") or "~/.ros")
    return home / "rq_learning" / f"policy-{timestamp()}.npz"
