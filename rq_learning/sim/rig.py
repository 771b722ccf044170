"""The options of a simulated rig. A learner is told none of them."""

from dataclasses import dataclass

from rq_learning.robot import scara
from rq_learning.settings import Settings, setting
from rq_learning.vision.features import View

BALL_RADIUS = 0.012  # [m]
IMAGE_SIZE = 128  # [pixels] a side
MOTIONS = ("wander", "still", "conveyor", "turntable", "swing")


@dataclass(frozen=True)
class MotionSettings(Settings):
    """The motion and its sizes. `wander` and `conveyor` go at the rig's `target_speed`."""

    motion: str = setting("wander", f"One of {', '.join(MOTIONS)}, or a TUM file's path")
    rest_time: float = setting(8.0, "How long a still target rests [s]", 0, 1e9)
    carry_time: float = setting(1.5, "How long it is carried to the next place [s]", 0.1, 60)
    carry_distance: float = setting(0.1, "How far it is carried [m]", 0, 0.2)
    belt_length: float = setting(0.4, "Length of the conveyor [m]", 0.01, 1)
    turntable_radius: float = setting(0.08, "Radius of the target's circle [m]", 0, 0.2)
    turntable_speed: float = setting(0.8, "Speed of the turntable [rad/s]", -10, 10)
    swing_amplitude: float = setting(0.04, "Farthest that the pendulum swings out [m]", 0, 0.2)
    swing_periods: tuple[float, ...] = setting(
        (1.0, 2.0), "The range that the pendulum's period is drawn from [s]", 0.2, 60, length=2
    )
    path_scale: float = setting(1.0, "Scales a recorded path", 0, 100)


@dataclass(frozen=True)
class Rig(MotionSettings, View):
    """An arm, a camera and a target."""

    link_lengths: tuple[float, ...] = setting(
        scara.link_lengths(), "Lengths of the two links [m]", 0.1, 1.0, length=2
    )
    camera_yaw: float = setting(0.0, "Turn of the camera about its line of sight [rad]", -7, 7)
    mirrored: bool = setting(False, "Flip the image left to right")
    overhead: bool = setting(False, "The camera travels with the tip, but does not turn with it")
    motor_gains: tuple[float, ...] = setting(
        (1.0, 1.0), "Joint speed per commanded speed; negative reverses a motor", -3, 3, length=2
    )
    command_delay: int = setting(
        0, "Periods before a command takes effect; with no period set, 0.1 s each", 0, 10
    )
    camera_latency: float = setting(
        0.0, "How old a frame is when it arrives, to the nearest frame [s]", 0, 2
    )
    target_speed: float = setting(0.08, "Mean speed of the target [m/s]", 0, 1)
    noise: float = setting(0.0005, "Standard deviation of the seen target's position [m]", 0, 0.05)
