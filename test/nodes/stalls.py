"""Telling a stalled machine from a late stop."""

import contextlib
import threading
import time
from pathlib import Path

STOP_TIME = 0.3  # [s]
_NAP = 0.005  # [s]


class StalledMachineError(AssertionError):
    """The machine, not the product, may have failed this attempt. It says nothing either way."""


class StallMeter(threading.Thread):
    """Notes each time that a sleeping thread wakes late."""

    def __init__(self):
        super().__init__(daemon=True)
        self._stalls = []  # when it ended, length [s]
        self._done = threading.Event()
        self.start()

    def run(self):
        last = time.monotonic()
        while not self._done.wait(_NAP):
            now = time.monotonic()
            if now - last > 3 * _NAP:
                self._stalls.append((now, now - last - _NAP))
            last = now

    def close(self):
        self._done.set()

    def longest(self):
        return max((length for _, length in self._stalls), default=0)

    def between(self, start, end):
        return sum(length for when, length in self._stalls if start < when and when - length < end)


def waited(pids):
    """Return how long [s] each process's main thread has been ready to run, and kept waiting."""
    times = {}
    for pid in pids:
        with contextlib.suppress(OSError):
            times[pid] = int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
    return times


def assert_stops_in_time(lab, arm, fault, watch=0.8):
    """Cause `fault`. A late stop always fails: as a stall, if the machine lost that much time."""
    pids = lab.process_ids()
    before, started = waited(pids), time.monotonic()
    fault()
    time.sleep(STOP_TIME)
    queued = sum(value - before[pid] for pid, value in waited(before).items())
    time.sleep(watch - STOP_TIME)
    took = arm.stop_time(started)
    lost = queued + lab.stalls.between(started, started + min(took, watch))
    if STOP_TIME < took <= STOP_TIME + lost:
        raise StalledMachineError(f"a stop took {took:.3f} s while the machine lost {lost:.3f} s")
    assert took <= STOP_TIME, f"a stop took {took:.3f} s"
