"""When a sensor's message would have arrived, had nothing held it up."""

import math
from collections import deque

_WINDOW = 30  # [messages]
LONGEST_HOLD_UP = 0.15  # [s]; a longer one is taken for a jump of the sensor's clock
_SMOOTHING = 0.03  # share of each message in the unevenness


class SensorClock:
    """Shifts the stamps onto our clock: time = stamp + min(arrival − stamp) over a window.

    Stamps may be offset, noisy, constant or out of order. A sensor has a steady pace, so they
    count only while they come more evenly than the arrivals do.
    """

    def __init__(self) -> None:
        self._offsets: deque[float] = deque(maxlen=_WINDOW)
        self._recent: deque[tuple[float, float]] = deque(maxlen=2)
        self._stamps_lead = 0.0  # [s] the arrivals' unevenness, less the stamps'
        self._time = -math.inf

    def time(self, stamp: float, arrival: float) -> float:
        """Return a message's time [s] on the arrivals' clock. It never runs backward."""
        offset = arrival - stamp
        if self._recent and (
            stamp <= self._recent[-1][0] or abs(offset - min(self._offsets)) > LONGEST_HOLD_UP
        ):
            self._offsets.clear()
        if len(self._recent) == 2:
            stamps, arrivals = (
                min(abs(first - 2 * second + third), LONGEST_HOLD_UP)
                for first, second, third in zip(*self._recent, (stamp, arrival), strict=True)
            )
            self._stamps_lead += _SMOOTHING * (arrivals - stamps - self._stamps_lead)
        self._recent.append((stamp, arrival))
        self._offsets.append(offset)
        held_up = offset - min(self._offsets) if self._stamps_lead >= 0 else 0.0
        self._time = max(arrival - held_up, self._time)
        return self._time
