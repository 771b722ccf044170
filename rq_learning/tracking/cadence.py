"""Picking the frames that start a control step, from a camera of any rate."""

import math

# A step longer than this many usual ones does not follow from the step before it.
LONGEST_STEP = 1.7
_LONGEST_UNEVEN_STEP = 0.25  # [s], for a controller that is told each step's length


class Cadence:
    """Steps on frames, never on a timer, so that each command answers a frame of the same age."""

    def __init__(self, period: float, any_pace: bool = False) -> None:
        self._period, self._frame_interval = period, max(period, 1 / 30)
        self._bridged = _LONGEST_UNEVEN_STEP if any_pace else 0.0
        self._last_frame = self._last_step = -math.inf

    def step_length(self, now: float) -> float | None:
        """Note a frame at `now` [s]. If a step is due, return its length; infinite after a gap."""
        interval = min(now - self._last_frame, 2 * self._frame_interval)
        self._frame_interval += 0.1 * (interval - self._frame_interval)
        self._last_frame = now
        length = now - self._last_step
        # Less than half an interval early, so that common frame rates do not sit on the boundary.
        if length < max(self._period - 0.35 * self._frame_interval, self._period / 4):
            return None
        self._last_step = now
        usual = max(self._period, self._frame_interval)  # a slow camera sets the pace
        return length if length <= max(LONGEST_STEP * usual, self._bridged) else math.inf
