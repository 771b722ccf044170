"""The options of a simulated rig. A learner is told none of them."""

from dataclasses import dataclass

from rq_learning.robot import scara
from rq_learning.settings import setting
from rq_learning.vision.features import View

BALL_RADIUS = 0.012  # [m]
IMAGE_SIZE = 128  # [pixels] a side


@dataclass(frozen=True)
class Rig(View):
    """An arm, a camera and a target."""

    link_lengths: tuple[float, ...] = setting(
        scara.link_lengths(), "Lengths of the two links [m]", 0.1, 1.0, length=2
    )
    camera_yaw: float = setting(0.0, "Turn of the camera about its line of sight [rad]", -7, 7)
    mirrored: bool = setting(False, "Flip the image left to right")
    overhead: bool = setting(False, "The camera's frame does not turn with the arm")
    motor_gains: tuple[float, ...] = setting(
        (1.0, 1.0), "Joint speed per commanded speed; negative reverses a motor", -3, 3, length=2
    )
    command_delay: int = setting(0, "Control periods before a command takes effect", 0, 10)
    target_speed: float = setting(0.08, "Mean speed of the target [m/s]", 0, 1)
    noise: float = setting(0.0005, "Standard deviation of the seen target's position [m]", 0, 0.05)
