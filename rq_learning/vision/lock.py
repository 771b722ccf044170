"""Staying on one target among others like it."""

import math
from collections.abc import Sequence

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.vision.detection import MAX_CANDIDATES, Detection
from rq_learning.vision.settings import DetectorSettings
from rq_learning.vision.tracks import Track, matches, new_track, overlap, parted

_BLINK = 2  # frames that the target may miss and be believed again at once
_RIVAL_MEMORY = 0.5  # [s]


class Lock:
    """Keeps track of the target's rivals too: what continues one of them is not the target.

    With `trust_first`, a target in the very first frame needs no confirming.
    """

    def __init__(self, settings: DetectorSettings, trust_first: bool = False) -> None:
        self._settings = settings
        self._head_start = settings.confirm_frames if trust_first else 1
        self.target: Track | None = None
        self.rivals: list[Track] = []
        self.time = -math.inf  # [s] of the last choice

    @property
    def tracks(self) -> list[Track]:
        return self.rivals if self.target is None else [self.target, *self.rivals]

    def finds_target(self, found: Sequence[Detection], shape: Floats, time: float) -> bool:
        """Whether the target is among `found`. It changes nothing."""
        return self.target in matches(self.tracks, found, shape, time)[0]

    def carry(self, moved: Detection, time: float) -> None:
        """Learn where the target has gone between two sightings."""
        if self.target is not None:
            self.target.move_to(moved, time)

    def choose(self, found: Sequence[Detection], shape: Floats, time: float) -> Detection | None:
        """Take all that a frame of `shape` (width, height) shows, and return the target."""
        settings, target, self.time = self._settings, self.target, time
        if target and target.misses and time - target.time > settings.lock_timeout:
            target = self.target = None
        found = list(found)
        pairs, shift = matches(self.tracks, found, shape, time)
        if target is not None:
            self._part_crossing(target, found, pairs, shift, time)
        for track in self.tracks:
            if track in pairs:
                track.move_to(found[pairs[track]], time)
                track.run, track.misses = track.run + 1, 0
            else:
                track.drift, track.misses = track.drift + shift, track.misses + 1
                if track is not target or track.misses > _BLINK:
                    track.run = 0
        self.rivals = [each for each in self.rivals if time - each.time <= _RIVAL_MEMORY]
        for index, each in enumerate(found):
            # A piece of the target, which something thin has cut off, is no rival.
            if index not in pairs.values() and not (target and overlap(each, target.last)):
                self.rivals.append(new_track(each, time))
                self.rivals[-1].run, pairs[self.rivals[-1]] = self._head_start, index
        self.rivals = sorted(self.rivals, key=lambda each: each.misses)[:MAX_CANDIDATES]
        self._head_start = 1
        ready = [each for each in self.rivals if each.run >= settings.confirm_frames]
        if target is None and ready:
            target = self.target = min(ready, key=pairs.__getitem__)
            self.rivals.remove(target)
        if target is None or target.misses or target.run < settings.confirm_frames:
            return None
        return target.last

    def _part_crossing(
        self,
        target: Track,
        found: list[Detection],
        pairs: dict[Track, int],
        shift: Floats,
        time: float,
    ) -> None:
        """Where the target and a rival have become one patch of colour, give each its part."""
        for rival in self.rivals:
            both, since, rival.touching_since = (target, rival), rival.touching_since, math.inf
            shared = [pairs[each] for each in both if each in pairs]
            if len(shared) != 1 or target.misses or rival.misses or rival.run <= _BLINK:
                continue
            patch, expected = found[shared[0]], [each.expected(time) for each in both]
            covers = [_covers(patch, each.centre, shift) for each in expected]
            if patch.corners is None and all(covers) and time - since < self._settings.lock_timeout:
                found[shared[0]], other = parted(patch, *expected)
                pairs[target], pairs[rival] = shared[0], len(found)
                found.append(other)
                rival.touching_since = min(since, time)


def _covers(patch: Detection, point: Floats, shift: Floats) -> bool:
    low, high = patch.box
    return any(np.all((low <= each) & (each <= high)) for each in (point, point + shift))
