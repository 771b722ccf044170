"""Velocities as a stream of position setpoints, for a trajectory or position controller."""

from typing import NamedTuple

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.safety.drive_model import SAMPLE_TIME, DriveModel

# Each point lies this far ahead [s]; the arm stops there if no other follows.
HORIZON = 0.1
SAG = 0.02  # [rad] by which a joint at rest may miss its setpoint
_UNKNOWN_LAG = 0.15  # [s]
_LAG_ALLOWANCE = 0.08  # [s] over the joint's own
_RETREAT_SHARE = 0.3  # of the top speed


class Segment(NamedTuple):
    """Go from `start`, now, to `end` in `duration` [s]."""

    start: Floats
    end: Floats
    duration: float = HORIZON

    def at(self, time: float) -> Floats:
        """Return the setpoint `time` [s] from now."""
        return self.start + min(time / self.duration, 1) * (self.end - self.start)


class SetpointStream:
    """Integrates velocities. The readings only ever hold the setpoint back; they never pull it."""

    def __init__(self, start: Floats) -> None:
        self._segment = Segment(start, start)

    def advance(
        self, velocity: Floats, elapsed: float, measured: Floats, drive: DriveModel
    ) -> Segment:
        """Return the next segment, `elapsed` [s] after the last."""
        limits, start = drive.limits, self._segment.at(elapsed)
        # No further ahead than the drive lags, so that an arm which was blocked never leaps.
        lag = np.where(drive.known, SAMPLE_TIME * drive.delay + _LAG_ALLOWANCE, _UNKNOWN_LAG)
        lead = (lag + HORIZON) * limits.velocity + SAG * limits.scale
        lowest = np.maximum(limits.lower + limits.margin / 2, measured - lead)
        highest = np.minimum(limits.upper - limits.margin / 2, measured + lead)
        end = (start + HORIZON * velocity).clip(
            np.minimum(lowest, start), np.maximum(highest, start)
        )
        self._segment = Segment(start, end)
        return self._segment

    def hold(self, elapsed: float) -> Segment:
        """Return a segment that stays where the setpoint is now."""
        start = self._segment.at(elapsed)
        self._segment = Segment(start, start)
        return self._segment

    def retreat(self, elapsed: float, measured: Floats, drive: DriveModel) -> Segment:
        """Return a slow segment back to a stalled arm, so that it stays still when released."""
        start, limits = self._segment.at(elapsed), drive.limits
        end = measured.clip(np.minimum(limits.lower, start), np.maximum(limits.upper, start))
        duration = (np.abs(end - start) / (_RETREAT_SHARE * limits.velocity)).max()
        self._segment = Segment(start, end, max(HORIZON, float(duration)))
        return self._segment
