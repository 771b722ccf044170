"""Recent copies of what was learned, so that the steps before a stop can be unlearned."""

from collections.abc import Callable
from typing import Generic, TypeVar

StateT = TypeVar("StateT")

_PERIOD = 0.5  # [s] of learning between copies
_MAX_COPIES = 12


class Checkpoints(Generic[StateT]):
    """Keeps the first copy for good, and the others ever more thinly with their age."""

    def __init__(self, take: Callable[[], StateT]) -> None:
        self._take = take
        self._now = 0.0
        self._copies = [(self._now, take())]

    def advance(self, duration: float, learning: bool) -> None:
        """Let `duration` [s] of motion pass."""
        self._now += duration
        if not learning or self._now - self._copies[-1][0] < _PERIOD:
            return
        self._copies.append((self._now, self._take()))
        if len(self._copies) > _MAX_COPIES:
            times = [time for time, _ in self._copies]
            gaps = {
                index: (times[index + 1] - times[index - 1]) / (self._now - times[index])
                for index in range(1, len(times) - 1)
            }
            del self._copies[min(gaps, key=gaps.__getitem__)]

    def before(self, age: float) -> StateT:
        """Drop the copies of the last `age` [s], and return the newest that is left."""
        while len(self._copies) > 1 and self._copies[-1][0] > self._now - age:
            self._copies.pop()
        return self._copies[-1][1]
