"""Where the tip and the camera are. Positions are in the base's plane [m], angles in [rad]."""

import math

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.robot.scara import scara_axes
from rq_learning.sim.rig import Rig


def joint_range() -> tuple[Floats, Floats]:
    """Return the lowest and highest joint angles."""
    limits = scara_axes().values()
    return np.array([each.lower for each in limits]), np.array([each.upper for each in limits])


def tip_position(rig: Rig, joints: Floats) -> Floats:
    """Return the tip's position."""
    (inner, outer), (shoulder, elbow) = rig.link_lengths, joints.tolist()
    return np.array(
        [
            inner * math.cos(shoulder) + outer * math.cos(shoulder + elbow),
            inner * math.sin(shoulder) + outer * math.sin(shoulder + elbow),
        ]
    )


def tip_jacobian(rig: Rig, joints: Floats) -> Floats:
    """Return ∂tip/∂joints [m/rad]."""
    x, y = tip_position(rig, joints)
    outer, heading = rig.link_lengths[1], joints[0] + joints[1]
    return np.array([[-y, -outer * math.sin(heading)], [x, outer * math.cos(heading)]])


def joints_reaching(rig: Rig, tip: Floats) -> Floats | None:
    """Return the joints, elbow bent the positive way, that reach `tip`; None if out of reach."""
    inner, outer = rig.link_lengths
    cosine = (tip @ tip - inner**2 - outer**2) / (2 * inner * outer)
    if abs(cosine) > 1:
        return None
    elbow = math.acos(cosine)
    lead = math.atan2(outer * math.sin(elbow), inner + outer * cosine)
    joints = np.array([math.atan2(tip[1], tip[0]) - lead, elbow])
    lower, upper = joint_range()
    return joints if ((lower <= joints) & (joints <= upper)).all() else None


def camera_heading(rig: Rig, joints: Floats) -> float:
    """Return the bearing of the unmirrored image's x axis."""
    return rig.camera_yaw + (0.0 if rig.overhead else float(joints[0] + joints[1]))


def camera_from_base(rig: Rig, joints: Floats) -> Floats:
    """Return the matrix that turns a vector in the base's plane into image axes (right, down)."""
    heading = camera_heading(rig, joints)
    cos, sin, flip = math.cos(heading), math.sin(heading), -1.0 if rig.mirrored else 1.0
    return np.array([[flip * cos, flip * sin], [sin, -cos]])


def target_offset(rig: Rig, joints: Floats, target: Floats) -> Floats:
    """Return the true ΔP: the target's offset from the image's centre."""
    return camera_from_base(rig, joints) @ (target - tip_position(rig, joints))
