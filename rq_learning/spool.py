"""Writing to a disk without ever waiting for it."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

ItemT = TypeVar("ItemT")

_PERIOD = 0.5  # [s] between batches, and so the most that a kill loses


class Spool(Generic[ItemT]):
    """Keeps items in memory until a thread of its own has passed them to `write`, in order."""

    def __init__(self, write: Callable[[list[ItemT]], None]) -> None:
        self._write = write
        self._waiting: deque[ItemT] = deque()
        self._closing = threading.Event()
        self._outcome: Future[None] = Future()
        threading.Thread(target=self._run, daemon=True).start()

    def add(self, item: ItemT) -> None:
        """Queue an item, or raise the error that ended the writing."""
        if self._outcome.done():
            self._outcome.result()
        self._waiting.append(item)

    def close(self) -> None:
        """Wait until all is written."""
        self._closing.set()
        self._outcome.result()

    def _run(self) -> None:
        try:
            closing = False
            while not closing:
                closing = self._closing.wait(_PERIOD)
                if batch := [self._waiting.popleft() for _ in range(len(self._waiting))]:
                    self._write(batch)
        except Exception as error:
            self._outcome.set_exception(error)
        else:
            self._outcome.set_result(None)
