"""What can be known of the arm behind a saved policy."""

from typing import Any

from rq_learning.errors import InputError
from rq_learning.learners.base import Learner
from rq_learning.learners.policy_keeper import REAL_ARM
from rq_learning.robot.scara import JOINTS
from rq_learning.runs.view.geometry import DescribedArm, Geometry, JointPlane
from rq_learning.runs.view.simulated import SpatialArm, TableArm
from rq_learning.settings import field_types
from rq_learning.sim.spatial.robots import Robot
from rq_learning.sim.spatial.settings import SCARA, SpatialRig
from rq_learning.tracking.task import TRACKING, Task

_ARM_TRACKING = "rq_learning/ArmTracking-v0"


def geometry_of_policy(
    model: Learner[Any], task: Task, rig: SpatialRig | None, camera: str
) -> Geometry:
    """Return the geometry of `rig`, else of the policy's env, else of the default SCARA if it fits.

    How a run's camera was mounted on an arm in space is not kept, so there only a URDF's link
    `camera` can tell it.
    """
    env = model.env_arguments or {}
    if rig is None and env.get("id") in (TRACKING, _ARM_TRACKING):
        options = {name: value for name, value in env.items() if name in field_types(SpatialRig)}
        usual = SCARA if env["id"] == TRACKING else "panda"
        rig = SpatialRig.from_mapping({"robot": usual, **options})
        return TableArm(rig) if env["id"] == TRACKING else SpatialArm(rig, Robot(rig))
    is_scara = len(task.axes) == len(JOINTS) and (task.joints == JOINTS or not all(task.joints))
    if rig is None and (not is_scara or model.notes.get(REAL_ARM)):
        return JointPlane(task)
    rig = rig or SpatialRig()
    if rig.spatial:
        robot = Robot(rig, task.joints if all(task.joints) else ())
        if len(robot.joints) == len(task.axes):
            return DescribedArm(robot.urdf, robot.joints, None if rig.fixed_camera else camera)
    elif is_scara:
        return TableArm(rig)
    raise InputError(f"the policy's joints {list(task.joints)} are not those of {rig.robot}")
