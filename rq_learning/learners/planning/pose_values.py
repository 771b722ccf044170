"""What a pose is worth, learned from the steps that lost the target.

A pose is *safe* if the arm saw the target there, and went on without losing it. A loss founds a
vertex j at its pose, which lasts unless that pose is safe or proves so. Every other such loss
updates the vertex as in the first paper, by its effect μ (Eq. 12):

    Vⱼ ← Vⱼ + step size·μ·(−1 − Vⱼ),   from Vⱼ = 0
    V(q) = min Vⱼ·exp(−dⱼ² / reach²),   dⱼ² = (q − qⱼ)ᵀ·Mⱼ·(q − qⱼ)

A mean over all visited poses would not do: it flattens as soon as the arm keeps away. Losses lie on
the surface of a bad region, so Mⱼ counts little along the directions in which they are scattered,
and a few of them mark a whole wall. Poses and distances are in the travel of `Layout`.

Losses at safe poses come by chance. At their rate, the steps at other poses would have founded E
vertices, so the values count only while there are more: axes + E + 2·√E.
"""

import math

import numpy as np

from rq_learning.arrays import Floats, NamedArrays
from rq_learning.learners.planning.stored import Stored
from rq_learning.regions.effect import effect, effect_shares

_VERTICES, _SAFE_POSES = 128, 1024
_STEP_SIZE = 0.5
# The distances at which an effect has fallen to 1/e: that of a vertex on a pose's value, on the
# way up from there (beyond the worst vertex), and on another vertex.
_REACH, _BLEND, _NEIGHBOURHOOD = 0.9, 0.35, 2.0
_THICKNESS = 0.16  # losses that are scattered less than this show no direction
_ALONG = 0.03  # what a squared distance counts along a wall
_UNMOVED, _SAME_POSE = 0.03, 0.15  # distances: an arm that has waited, and what a sighting clears
_SPACING, _TRAIL = 0.06, 5  # a sighting is safe once this many more have followed, this far apart
_SLIGHT = 1e-3  # a value or a slope that counts as none


class PoseValues(Stored):
    """Values from −1 to 0 over poses. All are 0 while chance explains the losses."""

    stored = ("poses", "used", "safe", "safe_count", "sightings", "chance_losses")

    def __init__(self, axes: int) -> None:
        self.poses, self.used = np.zeros((_VERTICES, axes)), np.zeros(_VERTICES, bool)
        self.safe, self.safe_count = np.zeros((_SAFE_POSES, axes)), 0  # a ring
        self.sightings = np.zeros(2)  # at other poses, and at safe ones
        self.chance_losses = 0
        self._trail: list[Floats] = []  # the last sightings, which may yet lead to a loss
        self._lost_at: Floats | None = None  # until the arm has left that place
        self._fit()

    def note_loss(self, pose: Floats) -> None:
        """Found a vertex, unless the pose is safe: in a free row, or in place of the nearest."""
        self._trail, self._lost_at = [], pose
        if self._is_safe(pose, _SAME_POSE):
            self.chance_losses += 1
        else:
            row = _squares(self.poses, pose).argmin() if self.used.all() else self.used.argmin()
            self.poses[row], self.used[row] = pose, True
        self._fit()

    def note_sighting(self, pose: Floats) -> None:
        """Take a pose from which the target shows."""
        self.sightings[int(self._is_safe(pose, _SAME_POSE))] += 1
        if self._lost_at is not None:
            gone = math.dist(pose, self._lost_at)
            if gone < _UNMOVED:  # it shows again where it was lost: a hand has passed
                self._clear(pose)
            elif gone < _SAME_POSE:  # the way back from a loss is no safer than the way there
                return
            self._lost_at = None
        if not self._trail or math.dist(pose, self._trail[-1]) > _SPACING:
            self._trail.append(pose)
        if len(self._trail) > _TRAIL:
            safe = self._trail.pop(0)
            self._clear(safe)
            if not self._is_safe(safe, _SPACING):
                self.safe[self.safe_count % _SAFE_POSES] = safe
                self.safe_count += 1

    def at(self, pose: Floats) -> tuple[float, Floats]:
        """Return V, and the unit vector along which it rises; that is zero on a ridge."""
        if not self._values.size:
            return 0.0, np.zeros_like(pose)
        offsets = pose - self._vertices
        slopes = np.einsum("jab,jb->ja", self._metrics, offsets)
        # A milder value counts as a vertex that is farther off.
        squares = (offsets * slopes).sum(axis=1) - _REACH**2 * np.log(-self._values)
        uphill = effect_shares(squares, _BLEND**-2) @ slopes
        return -math.exp(-squares.min() / _REACH**2), uphill / (math.hypot(*uphill) + _SLIGHT)

    def restore(self, arrays: NamedArrays) -> None:
        """Invert `arrays`. A file without values has seen no loss."""
        if arrays:
            super().restore(arrays)
        self._fit()

    def _is_safe(self, pose: Floats, radius: float) -> bool:
        return bool((_squares(self.safe[: self.safe_count], pose) < radius**2).any())

    def _clear(self, pose: Floats) -> None:
        cleared = self.used & (_squares(self.poses, pose) < _SAME_POSE**2)
        if cleared.any():
            self.used &= ~cleared
            self._fit()

    def _fit(self) -> None:
        """Replay the losses. Mⱼ is the inverse of their scatter round j, scaled to 1 across it."""
        poses, identity = self.poses[self.used], np.eye(self.poses.shape[1])
        offsets = poses - poses[:, None]
        effects = effect(np.square(offsets).sum(axis=-1), _NEIGHBOURHOOD**-2)
        np.fill_diagonal(effects, 0)
        values = (1 - _STEP_SIZE * effects).prod(axis=1) - 1
        by_chance = self.chance_losses * self.sightings[0] / max(self.sightings[1], 1)
        # Fewer vertices than axes do not span a wall.
        needed = len(identity) + by_chance + 2 * math.sqrt(by_chance)
        bad = (values < -_SLIGHT) & (len(poses) >= needed)
        self._vertices, self._values = poses[bad], values[bad]
        if bad.any():
            scatters = (effects[..., None] * offsets)[bad].swapaxes(1, 2) @ offsets[bad]
            scatters += _THICKNESS**2 * identity
            least = np.linalg.eigvalsh(scatters)[:, :1, None]
            self._metrics = least * np.linalg.inv(scatters) + _ALONG * identity


def _squares(poses: Floats, pose: Floats) -> Floats:
    return np.square(poses - pose).sum(axis=1)
