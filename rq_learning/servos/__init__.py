"""Classical baselines. They are controllers, as the learners are."""

from collections.abc import Mapping
from typing import Any

from rq_learning.servos.base import Servo
from rq_learning.servos.calibrated import CalibratedServo, FeedForwardServo
from rq_learning.servos.predicting import PredictingServo
from rq_learning.servos.uncalibrated import UncalibratedServo
from rq_learning.settings import field_types
from rq_learning.sim.rig import Rig
from rq_learning.tracking.task import Task

SERVOS: dict[str, type[Servo[Any]]] = {
    kind.algorithm: kind
    for kind in (CalibratedServo, FeedForwardServo, PredictingServo, UncalibratedServo)
}
# These are calibrated for the SCARA with a camera at its tip.
SCARA_SERVOS = tuple(
    kind.algorithm for kind in (CalibratedServo, FeedForwardServo, PredictingServo)
)


def make_servo(name: str, task: Task, seed: int | None, options: Mapping[str, Any]) -> Servo[Any]:
    """Return a servo. `options` mix its settings with its calibration, the fields of `Rig`."""
    rig = {key: value for key, value in options.items() if key in field_types(Rig)}
    own = {key: value for key, value in options.items() if key not in rig}
    return SERVOS[name](task, Rig(**rig), seed, **own)
