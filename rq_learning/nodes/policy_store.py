"""The learner node's controller, and the file that it lives in."""

import hashlib
import os
import socket
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.catalogue import DEFAULT_ALGORITHM, create, load, require_same
from rq_learning.learners.policy_file import check_writable, write_policy
from rq_learning.learners.spaces import Spaces
from rq_learning.nodes.parameters import LearnerSettings
from rq_learning.scara.limits import Limits, LimitSettings
from rq_learning.scara.rig import Rig
from rq_learning.scara.task import GOAL, TRACKING, tracking_spaces
from rq_learning.scara.tracker import Controller
from rq_learning.servos import SERVOS
from rq_learning.settings import field_types, parse_assignments

_REAL_ARM = "real_arm"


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
        self.path = Path(settings.policy).expanduser() if settings.policy else _dated_path()
        self._saved_steps: int | None = None if settings.policy else 0
        self.protected = False
        if settings.policy:
            self._open()
        elif not settings.learning and self.algorithm not in SERVOS:
            raise InputError("learning is false, so policy must name a saved policy")
        if (
            self.model is None
        ):  # checks the options, and imports now what would stall the loop later
            self._create(LimitSettings().limits([None, None]))

    def claim(self) -> None:
        """Refuse a file that another run saves to. The claim ends with this process."""
        self._claim = socket.socket(socket.AF_UNIX)
        try:
            # A name in Linux's abstract namespace is a lock that leaves no file behind.
            self._claim.bind(b"\0rq_learning" + hashlib.sha256(bytes(self.path.resolve())).digest())
        except OSError:
            if self._settings.learning:
                raise InputError(
                    f"another run is saving to {self.path}; name another file"
                ) from None

    @property
    def _named(self) -> bool:
        return bool(self._settings.policy) and not self.protected

    @property
    def unsaved(self) -> bool:
        """Whether there is learning to keep. A simulation's is kept only in a named file."""
        wanted = self._named or not self._settings.simulated
        return wanted and self.model is not None and self.model.num_timesteps != self._saved_steps

    def start(self, limits: Limits) -> Controller:
        """Return the controller for an arm with these limits."""
        if self.model is not None:
            try:
                self.model.set_env(self._spaces(limits))
            except InputError as error:
                raise InputError(
                    f"{self._settings.policy} is for other limits, another top speed or another "
                    f"half_view, so name a new file: {error}"
                ) from None
        controller = self.model or self._create(limits)
        if isinstance(controller, Learner):
            self.model, controller.notes["task"] = controller, TRACKING
            if not self._settings.simulated:
                controller.notes[_REAL_ARM] = True
        return controller

    def reset(self, limits: Limits) -> tuple[Controller, Path | None]:
        """Return a controller that has learned nothing, and the file that keeps the old one."""
        backup = None
        if self.model is not None:
            name = f"{self.path.stem}-before-reset-{_timestamp()}{self.path.suffix}"
            backup = self._write(self.path.with_name(name), self.model.saved())
            self._options = vars(self.model.settings)
            self.model = self._saved_steps = None
        return self.start(limits), backup

    def save(self) -> Future[Path]:
        """Start saving the policy as it is now."""
        if self.model is None:
            raise InputError("there is no policy to save")
        return self._writer.submit(self._write, self.path, self.model.saved())

    def _write(self, path: Path, saved: tuple[dict[str, Any], Any]) -> Path:
        if not self._named:
            path.parent.mkdir(parents=True, exist_ok=True)
        write_policy(path, *saved)
        if path == self.path:
            self._saved_steps = saved[0]["num_timesteps"]
        return path

    def _open(self) -> None:
        if self.algorithm in SERVOS:
            raise InputError(f"{self.algorithm} is a servo, and has no policy file")
        if self._settings.learning:
            check_writable(self.path)
            if not self.path.exists():
                return
        model = load(self.path)
        if self._settings.learning and model.notes.get(_REAL_ARM) and not model.num_timesteps:
            return  # left by a run that never moved, whose settings the user may be correcting
        self.model = model
        if (model.observation_space.shape, model.action_space.shape) != ((4,), (2,)):
            raise InputError(
                f"{self.path} is for other spaces: observations of shape "
                f"{model.observation_space.shape} and actions of shape {model.action_space.shape}"
            )
        require_same(model, self.path, self._settings.algorithm, self._options)
        self.algorithm, self._saved_steps = model.algorithm, model.num_timesteps
        if self._settings.simulated and model.notes.get(_REAL_ARM):
            self.protected, self.path = True, _dated_path()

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


def _timestamp() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() // 1000 % 10**6:06d}"


def _dated_path() -> Path:
    home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser()
    return home / "rq_learning" / f"policy-{_timestamp()}.npz"
