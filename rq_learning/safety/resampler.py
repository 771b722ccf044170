"""Even samples of a signal that arrives unevenly."""

from rq_learning.arrays import Floats


class Resampler:
    """Interpolates linearly, so that a check works alike at any rate."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._last: Floats | None = None
        self._due = 0.0  # [s] after the last value

    def add(self, value: Floats, duration: float) -> list[Floats]:
        """Return the samples that fall in the `duration` [s] which ended at `value`."""
        last, self._last = self._last, value
        if last is None:
            self._due = self._period
            return [value]
        samples = []
        while self._due <= duration + 1e-9:
            samples.append(last + (value - last) * (self._due / duration))
            self._due += self._period
        self._due -= duration
        return samples
