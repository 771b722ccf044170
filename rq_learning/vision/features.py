"""What the arm holds in the image: named numbers, each with its goal."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.settings import Settings, setting
from rq_learning.vision import quadrilateral

if TYPE_CHECKING:  # only the detectors need OpenCV
    from rq_learning.vision.detection import Detection

KEEP = ("centre", "size", "angle", "tilt")
USUAL_SIZE = 0.25  # of the image's longer side; there `size` is 0
# Of a lens that sees 60°, in longer sides. With any other, tilt is merely in other units.
NOMINAL_FOCAL_LENGTH = math.sqrt(3) / 2


class Feature(NamedTuple):
    """It runs from −`scale` to `scale`, in `unit`. If it `wraps`, those two ends meet."""

    name: str
    unit: str
    goal: float
    scale: float
    wraps: bool = False


@dataclass(frozen=True)
class View(Settings):
    """What to hold, and the scale of ΔP, which only changes the reported error.

    Each feature answers mainly to one motion of the camera, in the image's own axes, whatever the
    target's size. That keeps the Jacobian well conditioned, and alike for all turns of the target.
    """

    half_view: float = setting(0.1, "Half the image's longer side, at the target [m]", 0.01, 2)
    keep: tuple[str, ...] = setting(
        ("centre",), "What to hold of the target's image", choices=(*KEEP, "center")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.keep:
            raise InputError(f"keep needs at least one of {', '.join(KEEP)}")
        asked = {part.replace("center", "centre") for part in self.keep}
        object.__setattr__(self, "keep", tuple(part for part in KEEP if part in asked))

    @property
    def features(self) -> tuple[Feature, ...]:
        """The paper's ΔPx and ΔPy, right and down from the centre, and then the rest of `keep`."""
        features = {
            "centre": [Feature(name, "m", 0.0, self.half_view) for name in ("dPx", "dPy")],
            "size": [Feature("size", "ln", 0.0, 3.0)],
            "angle": [Feature("angle", "rad", 0.0, math.pi, wraps=True)],
            "tilt": [Feature(name, "rad", 0.0, math.pi / 2) for name in ("tilt_x", "tilt_y")],
        }
        return tuple(feature for part in self.keep for feature in features[part])

    def measured(
        self, target: "Detection", shape: tuple[int, ...], tool: "Detection | None" = None
    ) -> Floats:
        """Return the features' values in a frame of `shape`, less the tool's if it is given."""
        frame = np.array([shape[1], shape[0]])
        parts = []
        for part in self.keep:
            values = self._values(part, target, frame)
            if tool is not None:
                values = values - self._values(part, tool, frame)
            parts.append((values + math.pi) % math.tau - math.pi if part == "angle" else values)
        return np.concatenate(parts)

    def _values(self, part: str, found: "Detection", frame: Floats) -> Floats:
        middle, longer = (frame - 1) / 2, frame.max()
        if part == "centre":
            return (found.centre - middle) * (2 * self.half_view / longer)
        corners = None if found.corners is None else (found.corners - middle) / longer
        if part == "size" and found.size is not None:
            return np.array([math.log(max(found.size, 1.0) / (USUAL_SIZE * longer))])
        if part == "angle" and corners is not None:
            return np.array([quadrilateral.angle(corners)])
        if part == "angle" and found.angle is not None:
            return np.array([2 * found.angle])  # a blob looks the same after half a turn
        if part == "tilt" and corners is not None:
            return quadrilateral.tilt(corners / NOMINAL_FOCAL_LENGTH)
        raise InputError(f"this kind of target shows no {part}; keep less, or follow a marker")
