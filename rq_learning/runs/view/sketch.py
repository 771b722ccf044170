"""The shapes of one moment, and the colours that they have wherever they are drawn."""

import functools
import math
from dataclasses import dataclass, field

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, Normalize

from rq_learning.arrays import Floats

# Each shows on white, on the table and on rviz's dark ground, and is not among `VALUES`.
ACTIVE, ARROW, GOAL, TARGET = "#ff9500", "#e0409a", "#1e90ff", "#e61a1a"
VALUES = ListedColormap(colormaps["viridis"](np.linspace(0.2, 1, 64)))
OPACITY = 0.45  # of a region, so that those beneath it show


@dataclass(frozen=True)
class Regions:
    """Flat outlines in the geometry's frame, with their values and the `meaning` of those.

    `in_view` tiles the image, row by row, with the value of the region that would act on a target
    there; NaN for none. It is empty where regions do not depend on the target's place.
    """

    outlines: dict[int, Floats] = field(default_factory=dict)  # by the learner's index
    values: Floats = field(default_factory=lambda: np.empty(0))
    meaning: str = ""
    opacity: float = OPACITY
    in_view: Floats = field(default_factory=lambda: np.empty((0, 0)))

    @functools.cached_property
    def scale(self) -> Normalize:
        """The range of the colours, which is never empty."""
        low, high = (self.values.min(), self.values.max()) if self.outlines else (0.0, 1.0)
        margin = 0.02 * max(abs(low), abs(high), 0.01)
        return Normalize(low - margin, high + margin)

    @property
    def colours(self) -> Floats:
        """Red, green, blue and opacity of each outline."""
        return np.asarray(VALUES(self.scale(self.values), self.opacity)).reshape(-1, 4)


@dataclass(frozen=True)
class Arrows:
    """What the policy would do about a target at each of `tails`, which are image offsets [m].

    `in_image` is the motion that it would give that target in the view, and `of_tool` the arm's
    own motion in space. Either has no rows if it cannot be known. All are scaled to fit.
    """

    tails: Floats = field(default_factory=lambda: np.empty((0, 2)))
    in_image: Floats = field(default_factory=lambda: np.empty((0, 2)))
    of_tool: Floats = field(default_factory=lambda: np.empty((0, 3)))
    meaning: str = ""

    def strokes(self) -> Floats:
        """Return the arrows in the image as (segment, end, axis)."""
        shafts = self.in_image
        return arrow_strokes(self.tails[: len(shafts)], shafts, shafts[:, ::-1] * (1, -1))


@dataclass(frozen=True)
class Sketch:
    """`goal`, `target` and `predicted` are image offsets [m], and NaN where there is none."""

    half_view: float
    joints: Floats
    goal: Floats
    target: Floats
    predicted: Floats
    regions: Regions
    arrows: Arrows
    active: int | None = None
    predicts: bool = False
    heading: str = ""
    error: float = math.nan  # [mm]

    @property
    def active_outline(self) -> Floats:
        return self.regions.outlines.get(
            -1 if self.active is None else self.active, np.empty((0, 3))
        )

    @property
    def error_text(self) -> str:
        return "target unseen" if math.isnan(self.error) else f"error {self.error:.1f} mm"

    def marks(self) -> dict[str, tuple[str, Floats]]:
        """Return the colour and the segments, in the image, of all that is not a region."""
        half = self.half_view
        cross = self.goal + 0.2 * half * np.array([[[-1, 0], [1, 0]], [[0, -1], [0, 1]]])
        lead = np.array([[self.target, self.predicted]])
        ahead = np.concatenate([segments(self.predicted + 0.09 * half * circle(16)), lead])
        marks = {
            "actions": (ARROW, self.arrows.strokes()),
            "goal": (GOAL, cross),
            "predicted": (TARGET, ahead),
        }
        return {
            name: (colour, ends[np.isfinite(ends).all(axis=(1, 2))])
            for name, (colour, ends) in marks.items()
        }


def circle(corners: int) -> Floats:
    angles = np.linspace(0, math.tau, corners, endpoint=False)
    return np.c_[np.cos(angles), np.sin(angles)]


def segments(outline: Floats) -> Floats:
    """Return a closed outline as (segment, end, axis)."""
    return np.stack([outline, np.roll(outline, 1, axis=0)], axis=1)


def arrow_strokes(tails: Floats, shafts: Floats, across: Floats) -> Floats:
    """Return three segments an arrow. Its barbs spread along `across`, which is as long as it."""
    heads, barbs = tails + shafts, tails + 0.65 * shafts
    ends = [tails, heads, heads, barbs + 0.2 * across, heads, barbs - 0.2 * across]
    return np.stack(ends, axis=1).reshape(-1, 2, tails.shape[1])
