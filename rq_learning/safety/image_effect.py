"""The evidence that the image answers the joints' motion."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.safety.resampler import Resampler

_SAMPLE_TIME = 0.05  # [s]
_SPAN = 2  # [samples] between the three points of a second difference
ROW_TIME = _SPAN * _SAMPLE_TIME
_LATENCIES = 13  # [samples]: 0 to 0.6 s
_MAX_ROWS = 150
_SPARE_ROWS = 5  # beyond one a joint, before a fit means anything
_OUTLYING = 2.0  # times the median row
_USUAL_EFFECT = 0.5  # [half views/rad]; a weaker one must be proved beyond all chance
_LEAST_EXCITATION = 0.008  # [rad] rms; less may be only the controller's answer to noise
# In standard deviations above chance. The best of the bank is taken, again and again.
_DOUBTFUL, _SURE, _CERTAIN = 2.5, 3.7, 6.5
_NEEDED_POWER = 40.0  # the likelihood ratio that the usual effect would have given


class Verdict(NamedTuple):
    """Neither is true while the evidence is open."""

    present: bool = False
    absent: bool = False


class ImageEffect:
    """Regresses Δ²features on the joints' Δ²positions, for each of a bank of latencies.

    Second differences cancel the target's drift. Features are in half views, joints in radians.
    """

    def __init__(self) -> None:
        self._rows: deque[tuple[Floats, Floats]] = deque(maxlen=_MAX_ROWS)
        self.row_count = 0
        self.interrupt()

    def interrupt(self) -> None:
        """Note that the next sample does not follow from the last."""
        self._resampler = Resampler(_SAMPLE_TIME)
        self._samples: deque[Floats] = deque(maxlen=_LATENCIES + 2 * _SPAN)
        self._count = 0

    def add(self, features: Floats, joints: Floats, duration: float) -> None:
        for sample in self._resampler.add(np.concatenate([features, joints]), duration):
            self._samples.extendleft([sample] * (1 if self._count else _LATENCIES + 2 * _SPAN))
            self._count += 1
            if self._count > 2 * _SPAN and self._count % _SPAN:
                past = np.array(self._samples)
                bends = past[: -2 * _SPAN] - 2 * past[_SPAN:-_SPAN] + past[2 * _SPAN :]
                seen = bends[0, : len(features)]
                self._rows.append((seen, bends[:, len(features) :]))
                self.row_count += 1

    def verdict(self, first_row: int) -> Verdict:
        """Judge the rows from `first_row` on by a likelihood ratio test."""
        rows = list(self._rows)[max(first_row - self.row_count + len(self._rows), 0) :]
        if not rows or len(rows) < rows[0][1].shape[1] + _SPARE_ROWS:
            return Verdict()
        seen = np.array([row[0] for row in rows])  # row, feature
        sizes = np.linalg.norm(seen, axis=1, keepdims=True) + 1e-12
        seen *= np.minimum(1, _OUTLYING * np.median(sizes) / sizes)  # one jump proves nothing
        moved = np.stack([row[1] for row in rows], axis=1)  # latency, row, joint
        joints, across = moved.shape[2], moved.transpose(0, 2, 1)
        cross = across @ seen
        jacobians = np.linalg.solve(across @ moved + 1e-8 * np.eye(joints), cross)
        total = (seen**2).sum(axis=0) + 1e-9
        explained = (jacobians * cross).sum(axis=1)
        ratios = (len(rows) - joints) * np.log(total / np.maximum(total - explained, 1e-9)).sum(1)
        best = ratios.argmax()
        ratio, excitation = ratios[best], (moved[best] ** 2).sum()
        strong = explained[best].sum() > _USUAL_EFFECT**2 * excitation
        excited = excitation > _LEAST_EXCITATION**2 * len(rows)
        terms = joints * seen.shape[1]
        power = _USUAL_EFFECT**2 * excitation / (total.mean() / len(rows))
        return Verdict(
            present=bool(excited and ratio > _threshold(terms, _SURE if strong else _CERTAIN)),
            absent=bool(power > _NEEDED_POWER and ratio < _threshold(terms, _DOUBTFUL)),
        )


def _threshold(terms: int, deviations: float) -> float:
    """Return the χ² value that lies this far above chance (Wilson and Hilferty)."""
    variance = 2 / (9 * terms)
    return terms * (1 - variance + deviations * math.sqrt(variance)) ** 3
