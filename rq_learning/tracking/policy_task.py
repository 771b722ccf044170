"""The task that a policy was learned on, and refusing the policy for any other."""

import contextlib
import math
from pathlib import Path
from typing import Any

import numpy as np

from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.policy_file import read_policy
from rq_learning.learners.policy_keeper import REAL_ARM
from rq_learning.robot.axis import Axis
from rq_learning.robot.scara import JOINTS
from rq_learning.tracking.simulated_arm import PLAIN_SCARA, SimulatedArm
from rq_learning.tracking.task import CONTROL_PERIOD, TRACKING, UNNAMED, Task, observation_names
from rq_learning.vision.features import View

_SAME_ARM = 0.02  # [m or rad] by which its screws may differ, as after a calibration


def note_task(model: Learner[Any], task: Task) -> None:
    """Have the policy file say that `model` learns on `task`."""
    known = task_of(model)
    if known is None or all(task.joints) or not all(known.joints):
        model.task_description = task.described()
    model.notes["task"] = TRACKING


def hints_for_old_file(path: Path, period: float | None = None) -> dict[str, Any]:
    """Return what a file of release 0.1.0 does not say: if it is for tracking, its positions.

    If it is from a run, the `period` that is asked for now is taken to be the one that it had.
    """
    header, _ = read_policy(path)
    with contextlib.suppress(LookupError, TypeError, AttributeError):  # `load` names the damage
        if TRACKING in (header["notes"].get("task"), (header["env"] or {}).get("id")):
            positions = Task(View().features, tuple(map(Axis, JOINTS))).hints["positions"]
            own = period if period and "task" in header["notes"] else CONTROL_PERIOD
            return {"positions": positions, "period": own}
    return {}


def task_of(model: Learner[Any]) -> Task | None:
    """Return the policy's task, or None if it is not tracking.

    A file of release 0.1.0 tells it only by its spaces, and from a run it lacks the joints' names
    and the period, which are then `UNNAMED` and NaN.
    """
    if model.task_description is not None:
        return Task.from_description(model.task_description)
    from_run = model.notes.get("task") == TRACKING
    if not (from_run or (model.env_arguments or {}).get("id") == TRACKING):
        return None
    observations: Any = model.observation_space
    actions: Any = model.action_space
    features = View(half_view=float(str(observations.high[0]))).features  # str undoes float32
    if observations.shape != (len(features) + len(JOINTS),):
        return None
    columns = np.c_[observations.low, observations.high][len(features) :].tolist()
    axes = (
        Axis(UNNAMED if from_run else name, lower=lower, upper=upper, velocity=float(top))
        for name, (lower, upper), top in zip(JOINTS, columns, actions.high, strict=True)
    )
    return Task(features, tuple(axes), math.nan if from_run else CONTROL_PERIOD)


def require_same_task(model: Learner[Any], path: Path, task: Task, real_arm: bool) -> None:
    """Refuse a policy for other joints, features or period. This needs nothing from the arm."""
    shapes = (model.observation_space.shape, model.action_space.shape)
    if shapes != tuple(space.shape for space in task.spaces):
        raise InputError(
            f"{path} is for other spaces: observations of shape {shapes[0]} and actions of shape "
            f"{shapes[1]}"
        )
    learned, differences = task_of(model), []
    if learned is None:
        return
    if all(task.joints) and all(learned.joints) and task.joints != learned.joints:
        moved = any(
            name in learned.joints and learned.joints.index(name) != place
            for place, name in enumerate(task.joints)
        )
        # A simulated arm may stand in for a real one, whose joints have other names.
        if moved or (real_arm and model.notes.get(REAL_ARM)):
            differences.append(f"joints {list(learned.joints)}, not {list(task.joints)}")
    if [each.name for each in learned.features] != [each.name for each in task.features]:
        differences.append(f"features {list(learned.names)}, not {list(task.names)}")
    for name, then, now in (
        ()
        if model.any_pace
        else (
            ("period", learned.period, task.period),
            ("half_view", learned.features[0].scale, task.features[0].scale),
        )
    ):
        if abs(then - now) > 1e-6 * now:
            differences.append(f"{name} {then:g}, not {now:g}")
    _refuse(path, differences)


def require_fit_for_env(model: Learner[Any], path: Path) -> None:
    """Refuse a run's policy, unless the run may have been the SCARA of the tracking env."""
    if model.notes.get("task") != TRACKING:
        return
    task, arm = task_of(model), SimulatedArm.noted(model.notes)
    if arm is not None and arm.name != PLAIN_SCARA:
        run = f"with {arm.name}"
    elif task is not None and task.names != observation_names(View().features, len(JOINTS)):
        run = "with other joints or features than the SCARA's"
    else:
        return
    raise InputError(
        f"{path} is from a run {run}; repeat that run's track command to go on learning, "
        "and add --frozen to score it"
    )


def require_same_limits(model: Learner[Any], path: Path, task: Task) -> None:
    """Refuse a policy for other joint limits or another top speed, unless it holds for any.

    One that learned by an arm's kinematics is refused for another arm's.
    """
    screws = getattr(model.settings, "screws", None)
    if screws and task.screws:
        gaps = (np.subtract(screws[joint], screw) for joint, screw in task.screws.items())
        if max(np.abs(gap).max() for gap in gaps) > _SAME_ARM:
            _refuse(path, ["the kinematics of another URDF"])
    if model.any_pace:
        return
    learned, given = _limits_in(model, task), _limits_in(task.spaces, task)
    _refuse(
        path,
        [
            f"{name} {_listed(learned[name])}, not {_listed(given[name])}"
            for name in learned
            if not np.allclose(learned[name], given[name])
        ],
    )


def _limits_in(spaces: Any, task: Task) -> dict[str, Any]:
    return {
        "lower limits": task.split(spaces.observation_space.low)[1],
        "upper limits": task.split(spaces.observation_space.high)[1],
        "top speeds": spaces.action_space.high,
    }


def _listed(values: Any) -> str:
    return f"[{', '.join(f'{value:g}' for value in values)}]"


def _refuse(path: Path, differences: list[str]) -> None:
    if differences:
        raise InputError(
            f"{path} was learned with {', and '.join(differences)}; "
            "use the same, or name a new file"
        )
