"""Do the joints follow the commands? Each test bounds what any sound drive could do."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from rq_learning.arrays import Floats, Indices
from rq_learning.safety.drive_model import DEAD_BAND, LONGEST_DELAY, SAMPLE_TIME, DriveModel
from rq_learning.safety.fault import Fault
from rq_learning.safety.limits import BRAKING_SHARE

TOLERANCE = 0.03  # [rad] of backlash, encoder steps and noise in a reading
STALL_TRAVEL = 0.1  # [rad] of commanded travel that must show in the reading
_HIGHEST_GAIN = 3.3  # joint speed per commanded speed, until the joint's own is known
_GAIN_ALLOWANCE = 1.6  # over the joint's own
_DELAY_ALLOWANCE = 4  # [samples] over the joint's own
_HISTORY = LONGEST_DELAY + _DELAY_ALLOWANCE + 1
_SLUGGISHNESS = 0.1  # [s]; a drive need not follow commands that reverse sooner
_STALENESS = 0.25  # [s] that a reading may lag, and then catch up at once
_CREEP = 0.01  # [rad/s] that a joint may drift
_UNEXPLAINED_TRAVEL = 0.4  # [rad] by which a joint's direction must have shown
_ONSET = 5.0  # [s] for which outside motion can hide among our own
_SIDES = np.array([[1.0], [-1.0]])  # rows: forward, backward


class JointCheck:
    """Finds a stall, a frozen reading, and motion that was not commanded."""

    def __init__(self, drive: DriveModel, position: Floats, speed_bound: Floats) -> None:
        self._drive = drive
        joints = len(position)
        self._last = np.array([np.zeros(joints), position])
        self._commands = deque([np.zeros(joints)] * _HISTORY, _HISTORY)
        self._sluggish = np.zeros(joints)
        self._sluggish_travels = np.zeros((_HISTORY, joints))
        self._still_for = np.zeros(joints, dtype=int)  # [samples]
        self._answered = np.zeros(joints, dtype=bool)
        self._owed = np.zeros((2, joints))  # highest and negated lowest travel while still
        self._unexplained_from, self._unexplained_for = position, np.zeros(joints)
        # The fastest that each joint can be going each way, and how far it has gone beyond that.
        self.envelope = np.tile(speed_bound, (2, 1))
        self._excess = np.zeros((2, joints))

    def add(self, samples: list[Floats]) -> Fault | None:
        """Take the samples that the drive model has just returned."""
        self._answered |= self._drive.answered
        for sample in samples:
            (travel, moved), self._last = sample - self._last, sample
            self._commands.append(travel / SAMPLE_TIME)
            if fault := self._stall() or self._outside_motion(moved):
                return fault
        return None

    def _stall(self) -> Fault | None:
        """Compare the time in which the reading stood with what a slow, late drive owes for it."""
        drive, command = self._drive, self._commands[-1]
        effective = np.where(np.abs(command) > drive.dead_band, command, 0)
        self._sluggish += (effective - self._sluggish) * (SAMPLE_TIME / _SLUGGISHNESS)
        travels = self._sluggish_travels
        travels[1:] = travels[:-1]
        travels[0] += SAMPLE_TIME * self._sluggish
        self._still_for = np.where(self._answered, 0, self._still_for + 1)
        self._answered[:] = False
        delay = self._longest_delay()
        due = _SIDES * travels[delay, np.arange(len(delay))]
        # Old debts lapse: a dither's large steps count, and the small ones that undo them do not.
        kept = self._owed - SAMPLE_TIME * _CREEP * drive.limits.scale
        self._owed = np.where(self._still_for > delay, np.maximum(kept, due), due)
        stalled = self._owed.sum(axis=0) > STALL_TRAVEL * drive.limits.scale
        if not stalled.any():
            return None
        return Fault(
            f"{self._names(stalled)} did not move as commanded: the controller is inactive, the "
            "drive is stopped, blocked or over 0.5 s late, or the joint states are frozen",
            SAMPLE_TIME * float(self._still_for[stalled].max() + 1),
            stalled=True,
        )

    def _outside_motion(self, moved: Floats) -> Fault | None:
        """Sum the motion beyond the envelope of recent commands, as in a CUSUM test."""
        drive, limits = self._drive, self._drive.limits
        recent = np.arange(len(self._commands))[::-1, None] <= self._longest_delay()
        commands = recent * drive.direction * np.array(self._commands)
        pushed = np.array([commands.max(axis=0), -commands.min(axis=0)]).clip(0, None)
        pushed = np.where(
            drive.known, _GAIN_ALLOWANCE * drive.gain * pushed, _HIGHEST_GAIN * pushed.max(axis=0)
        )
        stopping_time = drive.gain * limits.velocity / (BRAKING_SHARE * limits.acceleration)
        coasting = np.exp(-SAMPLE_TIME / np.maximum(0.7 * stopping_time, 0.25))
        seen = _GAIN_ALLOWANCE * (_SIDES * drive.speed).clip(0, None) + DEAD_BAND * limits.scale
        self.envelope = np.maximum(pushed, coasting * np.minimum(self.envelope, seen))
        explained = SAMPLE_TIME * (self.envelope + _CREEP * limits.scale)
        self._excess = np.maximum(
            self._excess + _SIDES * moved - explained, -_STALENESS * self.envelope
        )
        position = self._last[1]
        self._unexplained_from = np.where(drive.obeys, position, self._unexplained_from)
        self._unexplained_for = np.where(drive.obeys, 0, self._unexplained_for + SAMPLE_TIME)
        outside = (self._excess.max(axis=0) > TOLERANCE * limits.scale) | (
            np.abs(position - self._unexplained_from) > _UNEXPLAINED_TRAVEL * limits.scale
        )
        if not outside.any():
            return None
        return Fault(
            f"{self._names(outside)} moved against or without a command: something else moves "
            "the arm, or the joint states are wrong",
            _ONSET + float(self._unexplained_for[outside].max()),
        )

    def _longest_delay(self) -> Indices:
        """Return how late [samples] each joint may answer."""
        drive = self._drive
        return np.where(drive.known, drive.delay + _DELAY_ALLOWANCE, LONGEST_DELAY + 1)

    def _names(self, which: NDArray[np.bool_]) -> str:
        axes = self._drive.limits.axes
        return " and ".join(axes[joint].name for joint in np.flatnonzero(which))
