"""A dark square's corners to a fraction of a pixel, as the crossings of its four edges.

Blur rounds a corner off and pulls it inwards, but leaves a straight edge where it is.
"""

import cv2
import numpy as np

from rq_learning.arrays import Floats, Pixels

_ALONG = np.linspace(0.12, 0.88, 24)  # where each edge is crossed
_ACROSS = np.linspace(-1, 1, 17)  # outwards, in units of the reach
_PASSES = 2


def refined_corners(grey: Pixels, corners: Floats, cells: int) -> Floats | None:
    """Refine clockwise corners of a square `cells` wide, whose outer cells are dark on light."""
    for _ in range(_PASSES):
        sides = np.roll(corners, -1, axis=0) - corners
        lengths = np.hypot(*sides.T)
        if lengths.min() < cells:
            return None
        outwards = sides[:, ::-1] * (1, -1) / lengths[:, None]
        reach = np.clip(0.6 * lengths.min() / cells, 1.5, 8)  # [pixels], short of the next cell
        on_edge = corners[:, None] + _ALONG[:, None] * sides[:, None]
        places = on_edge[:, :, None] + reach * _ACROSS[:, None] * outwards[:, None, None]
        grid = places.reshape(-1, len(_ACROSS), 2).astype(np.float32)
        levels = cv2.remap(
            grey, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        rise = np.diff(levels.astype(np.float64)).clip(0).reshape(4, len(_ALONG), -1) ** 2
        weight = rise.sum(axis=2)
        if (np.count_nonzero(weight, axis=1) < len(_ALONG) / 2).any():
            return None
        offset = reach * (rise @ (_ACROSS[1:] + _ACROSS[:-1]) / 2) / np.maximum(weight, 1)
        # Weighted least squares of offset = first + slope · along, for each edge.
        weight /= weight.sum(axis=1, keepdims=True)
        middle = weight @ _ALONG
        lever = _ALONG - middle[:, None]
        slope = (weight * lever * offset).sum(axis=1) / (weight * lever**2).sum(axis=1)
        first = (weight * offset).sum(axis=1) - slope * middle
        ends = [
            np.column_stack(
                [corners + end * sides + (first + end * slope)[:, None] * outwards, [1] * 4]
            )
            for end in (0, 1)
        ]
        lines = np.cross(ends[0], ends[1])
        crossings = np.cross(np.roll(lines, 1, axis=0), lines)
        if not crossings[:, 2].all():
            return None
        corners = crossings[:, :2] / crossings[:, 2:]
    return corners
