"""Which way, and how fast, each joint really turns for a command."""

import numpy as np

from rq_learning.arrays import Floats

SAMPLE_TIME = 0.1  # [s]
LAGS = 5  # a joint's speed is a weighted sum of this many past samples of its command
_PRIOR_WEIGHT = 0.01  # [(rad/s)²]
_KEPT = 0.999  # share of the evidence kept for each new sample
_STILL = 0.01  # [rad/s]
_JUMP = 20.0  # [rad/s]; anything faster is a glitch in the joint states
_SURELY_REVERSED = -0.15


class MotorGains:
    """Estimates joint speed per commanded speed, so that limits also hold for a reversed motor."""

    def __init__(self, joints: int) -> None:
        self.gains = np.ones(joints)
        self._commands = np.zeros((joints, LAGS))
        self._gram = np.zeros((joints, LAGS, LAGS))
        self._moment = np.zeros((joints, LAGS))
        self.interrupt()

    def interrupt(self) -> None:
        """Forget the sample in progress: the joints may have been moved by someone else."""
        self._start: Floats | None = None
        self._elapsed = 0.0
        self._commanded = np.zeros_like(self.gains)

    def add(self, command: Floats, duration: float, position: Floats) -> None:
        """Note that holding `command` for `duration` [s] ended at `position`."""
        self._elapsed += duration
        self._commanded += duration * command
        if self._start is not None and self._elapsed < 0.95 * SAMPLE_TIME:
            return
        if self._start is not None and self._elapsed < LAGS * SAMPLE_TIME:
            self._commands = np.c_[self._commanded / self._elapsed, self._commands[:, :-1]]
            self._fit((position - self._start) / self._elapsed)
        self._start, self._elapsed = position, 0.0
        self._commanded = np.zeros_like(self._commanded)

    def _fit(self, speeds: Floats) -> None:
        # A joint that is blocked or powered off says nothing about its direction.
        for joint in np.flatnonzero((np.abs(speeds) > _STILL) & (np.abs(speeds) < _JUMP)):
            commands = self._commands[joint]
            self._gram[joint] = _KEPT * self._gram[joint] + np.outer(commands, commands)
            self._moment[joint] = _KEPT * self._moment[joint] + commands * speeds[joint]
            # Ridge regression toward weights that sum to 0.5: forward, but easily overruled.
            weights = np.linalg.solve(
                self._gram[joint] + _PRIOR_WEIGHT * np.eye(LAGS),
                self._moment[joint] + _PRIOR_WEIGHT * 0.5 / LAGS,
            )
            gain = weights.sum()
            self.gains[joint] = gain if gain < _SURELY_REVERSED else max(gain, 1.0)
