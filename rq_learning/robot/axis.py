"""One joint of an arm, as far as driving it goes."""

import math
from typing import NamedTuple

RADIANS, METRES = "rad", "m"
# Margins, tolerances and searches are given in radians. A sliding joint takes them at this rate.
METRES_A_RADIAN = 0.1


class Axis(NamedTuple):
    """A joint's name, its unit, and its limits in that unit; infinite where there is none."""

    name: str
    unit: str = RADIANS
    lower: float = -math.inf
    upper: float = math.inf
    velocity: float = math.inf
    acceleration: float = math.inf

    @property
    def wraps(self) -> bool:
        """Whether the joint turns without end."""
        return self.unit == RADIANS and self.upper - self.lower == math.inf

    @property
    def scale(self) -> float:
        """The motion, in this joint's unit, that counts as much as a radian."""
        return 1.0 if self.unit == RADIANS else METRES_A_RADIAN

    def narrowed(self, other: "Axis") -> "Axis":
        """Return this axis with the tighter of each pair of limits."""
        return self._replace(
            lower=max(self.lower, other.lower),
            upper=min(self.upper, other.upper),
            velocity=min(self.velocity, other.velocity),
            acceleration=min(self.acceleration, other.acceleration),
        )
