"""Things seen from frame to frame, and which new detection continues which."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.vision.detection import Detection

# Distances are in units of the image's longer side.
_REACH, _REACH_RATE = 0.06, 3.0  # and a second: an arm can reverse at speed between two frames
_COAST = 0.5  # [s] for which a hidden thing is taken to keep its velocity
_SMOOTHING = 0.03  # [s] of the velocity
_SIZE_MEMORY = 0.5  # [s]
_SIZE_COST = 0.1  # the distance that counts as much as e times the size
_UNLIKE = math.log(2.5)  # sizes further apart are different things
_SHIFT_COST = 0.5  # of a shift that all share, beside one of a thing's own


@dataclass(eq=False)
class Track:
    """One thing: where and when [s] it was last seen, and in how many frames running."""

    last: Detection
    time: float
    usual_size: float
    velocity: Floats = field(default_factory=lambda: np.zeros(2))  # [pixels/s]
    drift: Floats = field(default_factory=lambda: np.zeros(2))  # [pixels] of the view, since
    run: int = 1
    misses: int = 0
    touching_since: float = math.inf

    def shift(self, time: float) -> Floats:
        return self.velocity * min(time - self.time, _COAST) + self.drift

    def expected(self, time: float) -> Detection:
        return self.last.moved(self.shift(time))

    def reach(self, time: float) -> float:
        return _REACH + _REACH_RATE * (time - self.time)

    def move_to(self, found: Detection, time: float) -> None:
        elapsed = time - self.time
        # v += α (Δx / Δt − v), with α = Δt / (Δt + τ), which is sound for Δt = 0 too.
        surprise = found.centre - self.last.centre - self.velocity * elapsed
        self.velocity = self.velocity + surprise / (elapsed + _SMOOTHING)
        self.usual_size += (_size(found) - self.usual_size) * elapsed / (elapsed + _SIZE_MEMORY)
        self.last, self.time, self.drift = found, time, np.zeros(2)


def new_track(found: Detection, time: float) -> Track:
    return Track(found, time, _size(found))


def matches(
    tracks: Sequence[Track], found: Sequence[Detection], shape: Floats, time: float
) -> tuple[dict[Track, int], Floats]:
    """Pair tracks with indices of `found`, in a frame of `shape` (width, height).

    The arm moves everything in the image at once, so the pairs are judged after the common shift
    that suits them best. That shift [pixels] is returned too.
    """
    if not (tracks and found):
        return {}, np.zeros(2)
    expected = np.array([track.last.centre + track.shift(time) for track in tracks])
    offsets = (np.array([each.centre for each in found]) - expected[:, None]) / shape.max()
    distances = np.linalg.norm(offsets, axis=2)
    sizes = np.array([_size(each) for each in found])
    known = np.array([[_size(track.last), track.usual_size] for track in tracks])
    unlike = np.abs(np.log(sizes / known[..., None])).min(axis=1)
    # What the image's edge or a cover cuts off has no size to go by.
    cut = np.array([_at_edge(each, shape) for each in found])
    cut = cut | np.array([[_at_edge(track.last, shape)] for track in tracks])
    cut |= distances * shape.max() < known.max(axis=1, keepdims=True)
    reach = np.array([[track.reach(time)] for track in tracks])
    possible = (distances <= reach) & ((unlike <= _UNLIKE) | cut)

    shifts = np.vstack([np.zeros(2), offsets[possible]])
    costs = np.linalg.norm(offsets - shifts[:, None, None], axis=3) + _SIZE_COST * unlike
    costs[:, ~possible] = math.inf
    totals = np.minimum(costs.min(axis=2), reach.min()).sum(axis=1)
    best = int(np.argmin(totals + _SHIFT_COST * np.linalg.norm(shifts, axis=1)))
    # What was there a moment ago has the first claim.
    costs = costs[best] + np.minimum(reach - reach.min(), _REACH)
    pairs = {}
    while np.isfinite(costs).any():
        row, column = np.unravel_index(np.argmin(costs), costs.shape)
        pairs[tracks[int(row)]] = int(column)
        costs[row] = costs[:, column] = math.inf
    return pairs, shifts[best] * shape.max()


def parted(patch: Detection, first: Detection, second: Detection) -> list[Detection]:
    """Place two things that are expected so, and have run together into one patch.

    Each side of the patch's box belongs to whichever of the two should reach further that way.
    """
    boxes = np.array([first.box, second.box])
    owners = np.array([boxes[:, 0].argmin(axis=0), boxes[:, 1].argmax(axis=0)])
    parts = []
    for index, thing in enumerate((first, second)):
        owned = owners == index
        shift = ((patch.box - boxes[index]) * owned).sum(axis=0) / owned.sum(axis=0).clip(1)
        parts.append(thing.moved(shift))
    return parts


def overlap(first: Detection, second: Detection) -> bool:
    """Whether their boxes touch."""
    (low, high), (other_low, other_high) = first.box, second.box
    return bool((low <= other_high + 1).all() and (other_low <= high + 1).all())


def _size(found: Detection) -> float:
    return found.size or 1.0


def _at_edge(found: Detection, shape: Floats) -> bool:
    low, high = found.box
    return bool(low.min() < 1 or (high > shape - 2).any())
