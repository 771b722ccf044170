"""What the arm holds in the image: named numbers, each with its goal."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rq_learning.arrays import Floats, Pixels
from rq_learning.settings import Settings, setting


class Feature(NamedTuple):
    """It runs from −`scale` to `scale`, in `unit`. If it `wraps`, those two ends meet."""

    name: str
    unit: str
    goal: float
    scale: float
    wraps: bool = False


@dataclass(frozen=True)
class View(Settings):
    """The scale of ΔP. On a real camera a guess will do: it only changes the reported error."""

    half_view: float = setting(0.1, "Half the image's longer side, at the target [m]", 0.01, 2)

    @property
    def features(self) -> tuple[Feature, ...]:
        """The paper's target feature vector: ΔPx = ΔPy = 0, right and down from the centre."""
        return tuple(Feature(name, "m", 0.0, self.half_view) for name in ("dPx", "dPy"))

    def measured(self, centre: Floats, rgb: Pixels) -> Floats:
        """Return the features' values for a target at `centre` [pixels] of that frame."""
        size = np.array([rgb.shape[1], rgb.shape[0]])
        return (centre - (size - 1) / 2) * (2 * self.half_view / size.max())
