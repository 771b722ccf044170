"""Whether the arm may move. Times are seconds on a steady clock, taken at arrival."""

import math
from collections.abc import Iterable

# A process that is silent for this many timeouts counts as dead.
DEATH_TIMEOUTS = 2.5
# After an outage this long [s], nobody expects the arm to start again by itself.
LONGEST_OUTAGE = 5.0
NOT_ENABLED, STOP_CALLED = "not enabled yet", "stop was called"


class Interlock:
    """Holds the arm while an input is stale, and, if `latching`, stops it when a process dies."""

    def __init__(
        self, inputs: Iterable[str], timeout: float, enabled: bool, latching: bool
    ) -> None:
        self._latching = latching
        self._timeout = timeout
        self._inputs = dict.fromkeys(inputs, -math.inf)
        self._processes: dict[str, tuple[str, float]] = {}
        self._last_ready: float | None = None
        self.stop_reason: str | None = None if enabled else NOT_ENABLED

    @property
    def has_been_ready(self) -> bool:
        """Whether all the inputs have ever been there."""
        return self._last_ready is not None

    @property
    def stopped_on_request(self) -> bool:
        return self.stop_reason in (NOT_ENABLED, STOP_CALLED)

    def enable(self, now: float) -> None:
        """Allow motion, with whichever processes are alive now. An outage counts on from here."""
        self._processes.clear()
        if self._last_ready is not None:
            self._last_ready = now
        self.stop_reason = None

    def stop(self, reason: str) -> None:
        """Forbid motion until `enable`."""
        self.stop_reason = self.stop_reason or reason

    def heard_input(self, name: str, now: float) -> None:
        self._inputs[name] = now

    def heard_process(self, name: str, instance: str, now: float) -> None:
        known, last = self._processes.get(name, (instance, now))
        if known != instance:
            self._latch(f"{name} restarted, or runs twice")
        self._check_alive(name, now - last)
        self._processes[name] = (instance, now)

    def stale(self, now: float) -> list[str]:
        """Return the inputs and processes that have been silent for longer than the timeout."""
        heard = self._inputs | {name: last for name, (_, last) in self._processes.items()}
        return [name for name, last in heard.items() if now - last > self._timeout]

    def may_move(self, now: float) -> bool:
        for name, (_, last) in self._processes.items():
            self._check_alive(name, now - last)
        stale = self.stale(now)
        if self._last_ready is not None and now - self._last_ready > LONGEST_OUTAGE:
            self._latch(f"no {' or '.join(stale) or 'input'} for {LONGEST_OUTAGE:g} s")
        if not stale:
            self._last_ready = now
        return self.stop_reason is None and not stale

    def _latch(self, reason: str) -> None:
        if self._latching:
            self.stop(reason)

    def _check_alive(self, name: str, silence: float) -> None:
        # Until all is ready the arm is still, and processes that are starting do stall.
        if self._last_ready is not None and silence > DEATH_TIMEOUTS * self._timeout:
            self._latch(f"{name} died or froze")
