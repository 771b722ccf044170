"""How each joint answers its commands: which way, how fast and how late."""

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.safety.limits import Limits, within_speed
from rq_learning.safety.resampler import Resampler
from rq_learning.safety.workspace import Workspace

SAMPLE_TIME = 0.05  # [s]
LONGEST_DELAY = 10  # [samples] from a command to the reading that shows it
# Commands below this [rad/s], or below 40% of the top speed, may move nothing.
DEAD_BAND = 0.1
RESOLUTION = 0.008  # [rad]; a reading that stays within this has not shown any motion
_WINDOW = 4  # [samples] over which moves are compared, so that encoder steps matter little
_KEPT = 0.999  # share of the evidence kept for each new sample
_SURE_ENERGY = 0.002  # [rad²] of moves, about 0.03 rad of travel, before a direction is known
_SURE_LEAD = 0.3  # share of that energy that one direction must explain beyond the other
_OBEYED = 0.8  # share of it that the commands explain, in whichever direction


class DriveModel:
    """Fits Δq(t) = gain · Δ∫command(t − delay) for each joint and each of a bank of delays.

    `direction` is the best guess, forward at first. Until `known`, the opposite one is possible.
    """

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.workspace: Workspace | None = None
        joints = len(limits)
        self.direction, self.gain = np.ones(joints), np.ones(joints)
        self.known = np.zeros(joints, dtype=bool)
        # A steady sway follows the commands, yet fits a reversed motor half a period later too.
        self.obeys = np.zeros(joints, dtype=bool)
        self.delay = np.zeros(joints, dtype=int)  # [samples]
        # Commanded travel since the reading last changed. A frozen reading hides that much.
        self.unanswered = np.zeros(joints)
        self._cross, self._commanded = np.zeros((2, LONGEST_DELAY + 1, joints))
        self._energy = np.zeros(joints)
        self._band = np.array([[np.inf], [-np.inf]]).repeat(joints, axis=1)
        self.interrupt()

    @property
    def dead_band(self) -> Floats:
        return np.minimum(DEAD_BAND * self.limits.scale, 0.4 * self.limits.velocity)

    def interrupt(self) -> None:
        """Begin again from rest: meanwhile the joints may have been moved by someone else."""
        self._resampler = Resampler(SAMPLE_TIME)
        self._travel = np.zeros(len(self.limits))
        self.speed = np.zeros(len(self.limits))  # measured
        self.travels = self.positions = np.empty(0)  # samples, the newest first

    def centre_box(self) -> None:
        """Put the tool's box round wherever the arm next moves from."""
        if self.workspace is not None:
            self.workspace.box = None

    def forget(self) -> None:
        """Drop the fit, which a fault may have misled."""
        for evidence in (self._cross, self._commanded, self._energy, self.known, self.obeys):
            evidence[:] = 0

    def add(self, command: Floats, duration: float, position: Floats) -> list[Floats]:
        """Note that holding `command` for `duration` [s] ended at `position`.

        Returns the new samples, each with the rows commanded travel and position.
        """
        self._travel = self._travel + duration * command
        self._band = np.array(
            [np.minimum(self._band[0], position), np.maximum(self._band[1], position)]
        )
        self.answered = self._band[1] - self._band[0] > RESOLUTION * self.limits.scale
        self._band = np.where(self.answered, position, self._band)
        self.unanswered = np.where(self.answered, 0, self.unanswered + duration * command)
        samples = self._resampler.add(np.array([self._travel, position]), duration)
        for travel, sampled in samples:
            if not self.travels.size:
                self.travels = np.tile(travel, (LONGEST_DELAY + _WINDOW + 1, 1))
                self.positions = np.tile(sampled, (_WINDOW + 1, 1))
            self.travels = np.concatenate([[travel], self.travels[:-1]])
            self.positions = np.concatenate([[sampled], self.positions[:-1]])
            self._fit()
        return samples

    def allowed(self, command: Floats, position: Floats) -> Floats:
        """Return the command, slowed to the top speed and to what can still stop before a limit."""
        if self.workspace is None:
            return self._within_limits(command, position)
        self.workspace.look(position, self.direction * self.gain)
        steered = self.workspace.steered(within_speed(command, self.limits.velocity))
        return self.workspace.slowed(self._within_limits(steered, position))

    def _within_limits(self, command: Floats, position: Floats) -> Floats:
        limits = self.limits
        command = within_speed(command, limits.velocity)
        above, below = limits.upper - position, position - limits.lower
        late = SAMPLE_TIME * self.delay * self.known
        rising = command * self.direction > 0
        hidden = self.gain * np.maximum(np.sign(command) * self.unanswered, 0)
        # A lagging drive still goes faster than its command while that slopes down.
        coast = late * np.maximum(np.where(rising, self.speed, -self.speed), 0)
        most = limits.stoppable_speed(np.where(rising, above, below) - hidden - coast, late)
        if not self.known.all():
            # It may go the other way. It creeps all the same, or its direction would never show.
            opposite = limits.stoppable_speed(np.where(rising, below, above) - hidden, late)
            most = np.where(
                self.known, most, most.clip(0, np.maximum(opposite, 1.2 * self.dead_band))
            )
        # Whatever the fit says, a joint that is seen to rush at a limit gets no command.
        ahead = limits.stoppable_speed(np.where(self.speed > 0, above, below), late)
        rushing = np.abs(self.speed) > 2 * ahead + 3 * DEAD_BAND * limits.scale
        most = np.where(rushing, 0, most / self.gain)
        return command.clip(-most, most)

    def _fit(self) -> None:
        scale = self.limits.scale
        self.speed = (self.positions[0] - self.positions[2]) / (2 * SAMPLE_TIME)
        moved = (self.positions[0] - self.positions[-1]) / scale
        # A joint that is blocked or powered off says nothing about its direction.
        telling = np.abs(moved) > RESOLUTION / 2
        if not telling.any():
            return
        commanded = telling * (self.travels[:-_WINDOW] - self.travels[_WINDOW:]) / scale
        kept = np.where(telling, _KEPT, 1)
        self._cross = kept * self._cross + commanded * moved
        self._commanded = kept * self._commanded + commanded**2
        self._energy = kept * self._energy + telling * moved**2
        gains = self._cross / (self._commanded + 1e-5)
        explained = gains * np.abs(self._cross)  # signed like the gain
        lead = np.maximum(explained.max(axis=0), 0) + np.minimum(explained.min(axis=0), 0)
        self.direction = np.where(lead < 0, -1.0, 1.0)
        self.delay = (self.direction * explained).argmax(axis=0)
        self.known = (self._energy > _SURE_ENERGY) & (np.abs(lead) > _SURE_LEAD * self._energy)
        self.obeys = self.known | (np.abs(explained).max(axis=0) > _OBEYED * self._energy)
        fitted = np.abs(gains[self.delay, np.arange(len(scale))])
        self.gain = np.where(self.known, np.maximum(fitted, 1), 1)  # never trusted to be slow
