"""The motor model: how commands become the axes' measured motion.

    velocity = gain·level,    level′ = clip((command(t − delay) − level) / lag, ±1 / ramp)

The axes share the timing, which is the best of a bank. Each has its own gain, by least squares.
"""

import itertools

import numpy as np
from numpy.typing import NDArray

from rq_learning.arrays import Floats
from rq_learning.learners.planning.layout import GUESSED_TIMINGS
from rq_learning.learners.planning.stored import Stored

# [s] The ramp is the time in which the level can change by 1.
_DELAYS = np.array([0, 1, 2, 3, 4, 6, 8, 10, 12, 15, 18, 21, 24, 30, 36, 42, 48, 60, 72, 84]) / 120
_RAMPS = (0.03, 0.06, 0.09, 0.13, 0.18, 0.25, 0.4, 0.8)
# (lag, ramp, stepped). A stepped ramp limits the change from each command to the next.
_SHAPES = np.array(
    [
        *itertools.product((0.0, 0.03, 0.06, 0.12, 0.25), (0.0, 0.09, 0.25), [0]),
        *itertools.product([0.0], _RAMPS, (0, 1)),
    ]
)
_LAG, _RAMP, _STEPPED = np.tile(_SHAPES.T, len(_DELAYS))
_SPAN = 600  # [steps in motion] that the statistics remember
_RESTING = 0.02  # the largest command that counts as none
_PRIOR = 1e-6  # [travel²] of made-up motion, with a gain of ±1 and no lateness


def respond(
    level: Floats, command: Floats, duration: float, lag: Floats | float, ramp: Floats | float
) -> tuple[Floats, Floats]:
    """Return a motor's mean level while a command is held, and its level at the end."""
    gap, lag = command - level, lag + 1e-9
    # It ramps until the gap is small enough for the lag to be the slower, and then decays.
    ramping = np.minimum(np.maximum(np.abs(gap) * ramp - lag, 0), duration)
    risen = np.sign(gap) * ramping / (ramp + 1e-12)
    decayed = (gap - risen) * -np.expm1((ramping - duration) / lag)
    shortfall = ramping * (gap - risen / 2) + lag * decayed
    return command - shortfall / duration, level + risen + decayed


class Motors(Stored):
    """Until it has seen motion, the motors are ideal."""

    stored = ("moments", "gains", "delay", "lag", "ramp", "stepped", "play")

    def __init__(self, axes: int, longest_delay: float) -> None:
        self.delays = _DELAYS * longest_delay / _DELAYS[-1]
        self.gains, self.delay, self.lag, self.ramp = np.ones(axes), 0.0, 0.0, 0.0
        self.stepped, self.play = False, np.zeros(axes)
        # Σ predicted·measured and Σ predicted², by (axis, timing).
        self.moments = np.zeros((2, axes, len(_LAG)))
        self._levels = np.zeros(self.moments.shape[1:])
        self._guessed_levels = np.zeros((len(GUESSED_TIMINGS), axes))
        self._lateness = self.delays.repeat(len(_SHAPES)) + _LAG + _RAMP / 2

    def start_episode(self) -> None:
        """Take the motors to be at rest."""
        self._levels[:] = self._guessed_levels[:] = 0

    def learn(
        self, commands: Floats, travel: Floats, duration: float, free: NDArray[np.bool_]
    ) -> None:
        """Take in a step: the mean command for each of `delays`, and the travel of `free` axes."""
        held = commands.T.repeat(len(_SHAPES), axis=1)
        means, self._levels = respond(self._levels, held, duration, _LAG, _RAMP)
        if np.abs(commands).max() < _RESTING:
            return  # a rest must not wash out what motion taught
        predicted = np.where(_STEPPED, self._levels, means) * (duration * free[:, None])
        self.moments *= 1 - 1 / _SPAN
        self.moments[0] += predicted * travel[:, None]
        self.moments[1] += predicted**2
        cross, square = np.abs(self.moments[0]) + _PRIOR, self.moments[1] + _PRIOR
        best = int(((cross**2 / square).sum(axis=0) - _PRIOR * self._lateness).argmax())
        signs = np.where(self.moments[0, :, best] < -_PRIOR / 10, -1, 1)
        self.gains = signs * cross[:, best] / square[:, best]
        self.delay, self.stepped = float(self.delays[best // len(_SHAPES)]), bool(_STEPPED[best])
        self.lag, self.ramp = float(_LAG[best]), float(_RAMP[best])

    def guess_travel(self, command: Floats, duration: float) -> Floats:
        """Take in a step whose travel was not measured, and return it for each guessed timing."""
        lags, ramps = GUESSED_TIMINGS.T[..., None]
        means, self._guessed_levels = respond(self._guessed_levels, command, duration, lags, ramps)
        return duration * means

    def respond(self, level: Floats, command: Floats, duration: float) -> tuple[Floats, Floats]:
        """Return the mean and the last level under the best timing."""
        if not (self.lag or self.ramp):
            return command, command
        mean, last = respond(level, command, duration, self.lag, self.ramp)
        return last if self.stepped else mean, last
