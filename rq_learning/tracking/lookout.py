"""Whether the target is there to be followed, and the search for it while it is not."""

from collections.abc import Callable

from rq_learning.tracking.search import Search

# Each sighting adds its step's time to the target's presence, and each miss takes half of it off.
_LONGEST_STEP = 0.1  # [s] that one frame counts for
_FOUND = 0.29  # [s] of presence that end a search
_FOUND_LATE = 0.49  # [s] once the search has given up, and nobody expects a move
_FULL = 0.6  # [s]
_BRIEF = 1.0  # [s]; following a find for less than this earns no new search


class Lookout:
    """A speck that shows now and then neither ends a search nor starts another."""

    def __init__(self) -> None:
        self.search: Search | None = None
        self._paused: Search | None = None
        self._presence = 0.0
        self._followed_for = 0.0

    def update(self, seen: bool, duration: float, new_search: Callable[[], Search]) -> None:
        """Take one frame. Afterwards `search` is None if the target is to be followed."""
        step = min(duration, _LONGEST_STEP)
        self._presence = min(max(self._presence + (step if seen else -step / 2), 0), _FULL)
        if self.search is not None:
            if seen and self._presence >= (_FOUND_LATE if self.search.given_up else _FOUND):
                self._paused = self.search if self.search.bounded else None
                self.search, self._followed_for = None, 0.0
        elif not seen:
            self.search = self._paused or new_search()
        elif self._paused is not None:
            self._followed_for += duration
            self._paused.elapsed += duration
            if self._presence == _FULL and self._followed_for > min(
                self._paused.elapsed - self._followed_for, _BRIEF
            ):
                self._paused = None
