"""Classical baselines, with the learners' `predict`, `act` and `observe`."""

from typing import Any

from rq_learning.servos.base import Servo
from rq_learning.servos.calibrated import CalibratedServo, FeedForwardServo
from rq_learning.servos.uncalibrated import UncalibratedServo

SERVOS: dict[str, type[Servo[Any]]] = {
    "servo": CalibratedServo,
    "servo-ff": FeedForwardServo,
    "servo-rls": UncalibratedServo,
}
