"""Ending a process in order: its stop signals become a flag, and DDS cannot hold it up."""

import signal
from collections.abc import Callable
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
CLEAN_EXITS = (0, -signal.SIGALRM)  # a node whose work is done sets an alarm, lest DDS hang
_LEAVING = 2.0  # [s] for DDS to say goodbye


def leave(destroy_node: Callable[[], object]) -> None:
    """Destroy a node whose work is done, or else end the process by SIGALRM.

    Fast DDS can spin for ever if it removes a participant while it hears of another that leaves.
    It holds Python's lock meanwhile, so only the kernel can end that.
    """
    signal.setitimer(signal.ITIMER_REAL, _LEAVING)
    destroy_node()
    signal.setitimer(signal.ITIMER_REAL, 0)


class StopRequest:
    """Within this context a signal only sets `requested`; after it, signals are ignored."""

    def __init__(self) -> None:
        self.requested = False

    def __enter__(self) -> "StopRequest":
        for number in STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._request)
        # `track` starts its nodes with these blocked, so that none lands in the imports.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        return self

    def __exit__(self, *_: object) -> None:
        # Python drops its handlers as it exits, where a second Ctrl-C would kill it.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)

    def _request(self, number: int, frame: FrameType | None) -> None:
        self.requested = True
