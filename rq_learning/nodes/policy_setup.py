"""What a tracking policy holds for, beyond its spaces, and refusing it anywhere else."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.policy_keeper import REAL_ARM
from rq_learning.learners.spaces import Spaces
from rq_learning.scara.description import JOINTS
from rq_learning.scara.rig import CONTROL_PERIOD
from rq_learning.scara.task import TRACKING


class Setup(NamedTuple):
    """The joints in their order, and the period [s]. None is unknown, and fits anything."""

    joints: tuple[str, ...] | None
    period: float | None

    @classmethod
    def of(cls, model: Learner[Any]) -> "Setup":
        """Return the setup in which `model` has learned."""
        if "task" not in model.notes and (model.env_arguments or {}).get("id") == TRACKING:
            return ENV_SETUP
        joints = model.notes.get("joints")
        return cls(tuple(joints) if joints else None, model.notes.get("period"))

    def require_of(self, model: Learner[Any], path: Path, real_arm: bool) -> None:
        """Refuse a policy that was learned in another setup."""
        learned, differences = Setup.of(model), []
        if self.joints and learned.joints and self.joints != learned.joints:
            moved = any(
                name in learned.joints and learned.joints.index(name) != place
                for place, name in enumerate(self.joints)
            )
            # A simulated arm may stand in for a real one, whose joints have other names.
            if moved or (real_arm and model.notes.get(REAL_ARM)):
                differences.append(f"joints {list(learned.joints)}, not {list(self.joints)}")
        if self.period and learned.period and not math.isclose(self.period, learned.period):
            differences.append(f"period {learned.period:g}, not {self.period:g}")
        _refuse(path, differences)

    def note_in(self, model: Learner[Any]) -> None:
        """Have the policy file say that `model` learns in this setup."""
        known = {name: value for name, value in self._asdict().items() if value is not None}
        model.notes |= {"task": TRACKING, **Setup.of(model)._asdict(), **known}


ENV_SETUP = Setup(JOINTS, CONTROL_PERIOD)


def require_view(model: Learner[Any], path: Path, half_view: float) -> None:
    """Refuse a policy for another field of view. This needs nothing from the arm."""
    observations: Any = model.observation_space
    if observations.high[0] != np.float32(half_view):
        _refuse(path, [f"half_view {observations.high[0]:g}, not {half_view:g}"])


def require_limits(model: Learner[Any], path: Path, spaces: Spaces) -> None:
    """Refuse a policy for other joint limits or another top speed."""
    learned, given = _limits_in(model), _limits_in(spaces)
    _refuse(
        path,
        [
            f"{name} {_listed(learned[name])}, not {_listed(given[name])}"
            for name in learned
            if learned[name].shape != given[name].shape
            or not np.allclose(learned[name], given[name])
        ],
    )


def _limits_in(spaces: Any) -> dict[str, Any]:
    observations, actions = spaces.observation_space, spaces.action_space
    joints = slice(-actions.high.size, None)  # they end an observation
    return {
        "lower limits": observations.low[joints],
        "upper limits": observations.high[joints],
        "top speeds": actions.high,
    }


def _listed(values: Any) -> str:
    return f"[{', '.join(f'{value:g}' for value in values)}]"


def _refuse(path: Path, differences: list[str]) -> None:
    if differences:
        raise InputError(
            f"{path} was learned with {', and '.join(differences)}; "
            "use the same, or name a new file"
        )
