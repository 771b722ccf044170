"""Joint readings that jump, as from a second publisher or a faulty sensor."""

import math

from rq_learning.safety.fault import Fault
from rq_learning.safety.joint_check import TOLERANCE

QUIET_TIME = 1.2  # [s] without a jump before the readings count again; rivals publish at 1 Hz
_BUNCHING = 0.1  # [s] between the sending of two readings that arrive together


class JumpCheck:
    """Finds a reading that no joint could have reached from the one before it."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[float, float, float]] = {}
        self._jumped_at = -math.inf
        self.repeated = False  # the last jump followed another

    def quiet(self, now: float) -> bool:
        return now - self._jumped_at > QUIET_TIME

    def add(
        self, name: str, position: float, now: float, speed: float, scale: float
    ) -> Fault | None:
        """Take a reading that arrived at `now` [s]. The joint can be going at `speed` at most."""
        before, then, speed_then = self._last.get(name, (position, now, speed))
        self._last[name] = (position, now, speed)
        reach = max(speed, speed_then) * (now - then + _BUNCHING) + TOLERANCE * scale
        if abs(math.remainder(position - before, math.tau)) <= reach:
            return None
        if now > self._jumped_at:  # not another joint of the same message
            self.repeated, self._jumped_at = not self.quiet(now), now
        return Fault(
            f"the reading of {name} jumped from {before:.3f} to {position:.3f}: a second node "
            "publishes it, its sensor is faulty, or something else moves the arm",
            now - then + _BUNCHING,
        )
