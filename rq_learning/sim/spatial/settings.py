"""The options of a simulated arm in space. A learner is told none of them."""

import math
from dataclasses import dataclass

from rq_learning.errors import InputError
from rq_learning.settings import setting
from rq_learning.sim import rig

SCARA = "scara"
ROBOTS = (SCARA, "panda", "iiwa", "xarm6", "five-joint", "pan-tilt")
MOTIONS = ("wander", "roam", "turntable", "still")
FRAME_SHAPE = (480, 640, 3)


@dataclass(frozen=True)
class SpatialRig(rig.Rig):
    """Of `Rig`, these share `mirrored`, the delays, and `motor_gains`, repeated as needed."""

    robot: str = setting(SCARA, f"One of {', '.join(ROBOTS)}, or a URDF's path")
    start_positions: tuple[float, ...] | None = setting(
        None, "Where the joints of an arm in space start; unset: a pose with room to move"
    )
    motor_acceleration: float = setting(10.0, "The most that its motors give [rad/s²]", 0.1, 1e6)
    servo_step: float = setting(0.0, "Its motors and encoders go in steps of this [rad]", 0, 0.1)
    backlash: float = setting(0.0, "Play between each of its motors and the link [rad]", 0, 0.1)
    joint_state_rate: float | None = setting(
        None, "Readings of its encoders a second; unset: one a frame", 1, 1000
    )

    fixed_camera: bool = setting(False, "The camera stands over the SCARA, and sees its tool")
    mount_seed: int = setting(0, "Fixes how the camera is mounted", 0, 2**32 - 1)
    mount_offset: float = setting(0.08, "The camera is up to this far off the tool [m]", 0, 1)
    mount_tilt: float = setting(math.radians(20), "It is tilted by up to this [rad]", 0, 1)
    focal_length: float = setting(560.0, "Of the camera that sees a marker [pixels]", 100, 5000)
    pixel_noise: float = setting(0.3, "Standard deviation of the marker's corners [pixels]", 0, 10)

    motion: str = setting(
        "wander",
        f"One of {', '.join(rig.MOTIONS)}, or a TUM file's path; "
        f"in space {', '.join(MOTIONS)}, or such a path",
    )
    marker_size: float = setting(0.08, "Side of the marker [m]", 0.005, 1)
    marker_distance: float = setting(0.3, "How far before the camera it belongs [m]", 0.05, 10)
    marker_speed: float = setting(0.03, "It wanders at this along each axis, rms [m/s]", 0, 1)
    marker_spin: float = setting(0.06, "And at this about each axis, rms [rad/s]", 0, 3)
    displacement: tuple[float, ...] = setting(
        (0.1, math.radians(20), math.radians(90)),
        "A still marker is shifted [m], tilted and turned [rad] by up to this",
        low=0,
        high=math.pi,
        length=3,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fixed_camera and self.robot != SCARA:
            raise InputError(f"the simulator has a fixed camera for the SCARA, not {self.robot}")

    @property
    def spatial(self) -> bool:
        """Whether this is other than the SCARA with a camera at its tip."""
        return self.robot != SCARA or self.fixed_camera
