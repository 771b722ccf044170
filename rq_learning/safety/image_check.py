"""Does the image follow the joints?

Good tracking of a steady target looks like a frozen picture: the joints move and the image does
not. So no stop rests on watching alone. While in doubt the arm is tethered, and if the doubt lasts
it sways each joint a little. Only an image that ignores the sway stops the arm.

An arm of many joints is held closer: its marker stays near the goal even with the camera off the
arm, and its weakest directions turn a small error into a large move. In return, new ground gained
on the goal lengthens its tether, as turning a wrist by 90° needs.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from rq_learning.arrays import Floats
from rq_learning.safety.drive_model import SAMPLE_TIME, DriveModel
from rq_learning.safety.fault import Fault
from rq_learning.safety.image_effect import ROW_TIME, ImageEffect
from rq_learning.safety.limits import TOP_ACCELERATION, TOP_SPEED, Limits
from rq_learning.safety.workspace import FEW_JOINTS

TETHER = 0.32  # [rad] that a joint may go while in doubt
_TETHER_TIME = 0.12  # [s], and the drive's delay, in which it would use up what is left
# [s] With few joints and steps this short, the tether may brake later, and a nudge comes first.
_BRISK_STEP, _BRISK_TETHER_TIME = 0.05, 0.08
_NUDGE_AFTER = 0.15  # [rad] of travel under a still image
_NUDGE, _FLAT_OUT = 0.35, 0.97  # of the top speed
_SWAY_AFTER = 0.28  # [rad] of travel in doubt
_SWAY_AFTER_REPEATS = 0.05  # [rad] of travel under features that repeat exactly
_SWAY_AFTER_START = 1.5  # [s] of a still image off its goal, with no effect seen yet
_SWAY_ROOM = 0.08  # [rad] of the tether
_SWAY_FREQUENCIES = (1.3, 2.1)  # [Hz] of the first joint and the last
_SWAY_TIMES = (1.5, 12.0)  # [s], the least and the most before a verdict
_FAR = 0.4  # [half views] from the goal
# With many joints:
_FIRST_TETHER = 0.045  # [rad], sway included, until the image has first been seen to follow
_FIRST_DOUBT = 3.0  # [s] for which that may take without a sway
# After a start on the goal it holds for as long as probes last [s], or until the target has left
# by this much [half views].
_PROBING, _DEPARTURE = 3.5, 0.15
_FAR_FOR_MANY = 0.06  # [half views]
_GAIN = 0.03  # [half views] nearer to the goal than before, which is new ground
_WOBBLE = 0.03  # [half views] that a target which is fixed in the image may shift
_NOISE = (0.015, 0.04)  # [half views], the first guess of its noise, and the most allowed for
_AVERAGED = 5  # [frames]
_STILL_TIME = 1.5  # [s] over which a still image is watched
_LOOK_BACK = 2.0  # [s] of earlier evidence that counts for a far target
_LONGEST_GAP = 0.35  # [s] that is bridged between two sightings


@dataclass
class _Doubt:
    """A stretch of time in which the image has not been seen to follow."""

    first_row: int
    low: Floats  # where the tether is tied, for a move up
    high: Floats  # and for a move down
    age: float = 0.0
    nearest: float = math.inf  # [half views] from the goal, when it was last tied
    nudge: tuple[int, float] | None = None  # a joint, and its velocity

    def travel(self, joints: Floats) -> float:
        return float(np.maximum(joints - self.low, self.high - joints).max())


class ImageCheck:
    """Doubts the image after a start, while it is still but off its goal, and while far off."""

    def __init__(self) -> None:
        self._effect = ImageEffect()
        self._proven = False
        self._far: _Doubt | None = None  # or not yet proven
        self._still: _Doubt | None = None
        self._start: _Doubt | None = None  # where the first tether is tied
        self._joints = np.empty(0)
        self._views: deque[tuple[float, Floats]] = deque()  # the still image's last, by its age
        self._first_views: list[Floats] = []
        self._repeats = self._brisk = False
        self._last_errors: deque[Floats] = deque(maxlen=3)
        self._noise = np.array(_NOISE[0])
        self._gap = self._swayed = 0.0
        self.fault: Fault | None = None

    @property
    def suspect_for(self) -> float:
        """For how long [s] the image has stood still while the joints moved; else 0."""
        still = self._still
        moved = still is not None and still.travel(self._joints) > _SWAY_AFTER_REPEATS
        return still.age if still is not None and (moved or self._swayed) else 0.0

    def interrupt(self) -> None:
        """Note that the arm has gone elsewhere without the target in view."""
        self._far = self._still = self._start = None
        self._swayed = 0.0
        self._effect.interrupt()

    def skip_gap(self) -> None:
        """Take no evidence from across the gap that begins now. Doubts and their tether stay."""
        self._effect.interrupt()

    def add(self, error: Floats, position: Floats, duration: float, limits: Limits) -> None:
        """Take the features' error [half views], NaN if unseen, `duration` [s] after the last."""
        self._gap += duration
        self._brisk = duration < _BRISK_STEP and len(position) <= FEW_JOINTS
        for doubt in self._doubts():
            doubt.age += duration
        if not np.isfinite(error).all():
            return
        gap, self._gap = self._gap, 0.0
        if gap > _LONGEST_GAP + duration:
            self._effect.interrupt()
        rows, self._joints = self._effect.row_count, position / limits.scale
        self._effect.add(error, self._joints, gap / _slowness(limits))
        # Many joints range widely in a doubt, and a fault may begin at either end of that range.
        for doubt in self._doubts() if self._many and self._proven else ():
            doubt.low = np.minimum(doubt.low, self._joints)
            doubt.high = np.maximum(doubt.high, self._joints)
        self._note_noise(error)
        self._watch_stillness(error)
        self._watch_distance(error)
        if self._many:
            self._watch_start(error, gap)
        if not self._needs_sway():
            self._swayed = 0.0
        else:
            self._swayed += duration / _slowness(limits)
        if self._effect.row_count > rows:
            self._judge()

    def restrained(self, command: Floats, drive: DriveModel) -> Floats:
        """Return the command within the tether, with the sway if there is one."""
        limits = drive.limits
        command = self._nudged(command, limits.velocity)
        # The sway sets in gradually: most doubts end before it is needed in full.
        urgency = min(self._swayed / _SWAY_TIMES[0], 1)
        command = self._tethered(command, TETHER - urgency * _SWAY_ROOM, self._doubts(), drive)
        if self._swayed:
            frequencies = np.linspace(*_SWAY_FREQUENCIES, len(limits))
            speed = (1 + urgency) / 4 * TOP_SPEED / _slowness(limits)
            most = limits.velocity * (1 - urgency / 2) * (self._start is None)
            sway = limits.scale * speed * np.cos(math.tau * frequencies * self._swayed)
            command = command.clip(-most, most) + sway
        if self._start is not None:
            return self._tethered(command, _FIRST_TETHER, [self._start], drive)
        return command

    @property
    def _many(self) -> bool:
        return len(self._joints) > FEW_JOINTS

    def _nudged(self, command: Floats, top: Floats) -> Floats:
        """Shift the image with the idlest joint, while another is flat out after the target.

        That chase holds the image still. The shift ends the doubt before the tether would brake,
        which costs far more.
        """
        still, loads = self._still, np.abs(command) / top
        if still is None or not self._brisk or self._swayed or self._repeats or not self._proven:
            return command
        if loads.max() < _FLAT_OUT or still.travel(self._joints) < _NUDGE_AFTER:
            return command
        if still.nudge is None:
            idlest = int(loads.argmin())
            still.nudge = (
                idlest,
                command[idlest] - math.copysign(_NUDGE * top[idlest], command[idlest]),
            )
        return np.where(np.arange(len(command)) == still.nudge[0], still.nudge[1], command)

    def _tethered(
        self, command: Floats, reach: float, doubts: list[_Doubt], drive: DriveModel
    ) -> Floats:
        least = _BRISK_TETHER_TIME if self._brisk else _TETHER_TIME
        time = least + 2 * SAMPLE_TIME * drive.delay
        rates = drive.direction * command / drive.limits.scale
        for doubt in doubts:
            down, up = self._joints - doubt.high, self._joints - doubt.low
            rates = rates.clip((-reach - down) / time, (reach - up) / time)
        return drive.direction * rates * drive.limits.scale

    def _doubts(self) -> list[_Doubt]:
        return [doubt for doubt in (self._far, self._still) if doubt is not None]

    def _watch_stillness(self, error: Floats) -> None:
        if self._still is not None:
            views, age = self._views, self._still.age
            views.append((age, error))
            self._first_views = [*self._first_views, error][:_AVERAGED]
            while age - views[0][0] > _STILL_TIME:
                views.popleft()
            recent = np.array([view for _, view in views])
            low, high = recent.min(axis=0), recent.max(axis=0)
            self._repeats = len(views) > 1 and bool((low == high).all())
            on_goal = not self._repeats and (low <= 0).all() and (high >= 0).all()
            if not (on_goal or self._has_drifted(recent)):
                return
        self._renew_stillness(error)

    def _has_drifted(self, views: Floats) -> bool:
        """Whether the newest views differ from the oldest by more than noise and wobble."""
        count = min(len(views) // 2, _AVERAGED)
        if not count:
            return False
        # As the watched time slides on, views from before a fault could end the doubt once more.
        oldest = np.array(self._first_views) if self._many else views
        drift = np.abs(views[-count:].mean(axis=0) - oldest[:count].mean(axis=0))
        return bool((drift > _WOBBLE + 4 * self._noise * math.sqrt(2 / count)).any())

    def _note_noise(self, error: Floats) -> None:
        """Estimate each feature's standard deviation from second differences, in which it is √6."""
        self._last_errors.append(error)
        if len(self._last_errors) == 3:
            first, second, third = self._last_errors
            seen = np.minimum(np.abs(first - 2 * second + third) / 2, 3 * self._noise + 1e-3)
            self._noise = np.minimum(self._noise + 0.05 * (seen - self._noise), _NOISE[1])

    def _renew_stillness(self, error: Floats) -> None:
        self._still, self._repeats = (
            _Doubt(self._effect.row_count, self._joints, self._joints),
            False,
        )
        self._views, self._first_views = deque([(0.0, error)]), [error]

    def _watch_distance(self, error: Floats) -> None:
        far, distance = self._far, math.hypot(*error)
        if self._proven and np.abs(error).max() < (_FAR_FOR_MANY if self._many else _FAR):
            self._far = None
        elif far is None:
            earlier = 0 if self._many else round(_LOOK_BACK / ROW_TIME)
            self._far = _Doubt(
                self._effect.row_count - earlier, self._joints, self._joints, nearest=distance
            )
        elif self._many and self._proven and distance < far.nearest - _GAIN and not self._swayed:
            far.low, far.high, far.nearest = self._joints, self._joints, distance

    def _watch_start(self, error: Floats, gap: float) -> None:
        distance = float(np.abs(error).max())
        if (start := self._start) is not None:
            start.age += gap
            probing = start.age < _PROBING and start.nearest < _FAR_FOR_MANY
            if self._proven and not (probing and distance < _DEPARTURE):
                self._start = None
        elif not self._proven:
            self._start = _Doubt(0, self._joints, self._joints, nearest=distance)

    def _needs_sway(self) -> bool:
        assert self._still is not None
        if self._swayed:  # until the doubts are new ones
            return any(doubt.age >= self._swayed for doubt in self._doubts())
        return (
            any(doubt.travel(self._joints) > _SWAY_AFTER for doubt in self._doubts())
            or (self._repeats and self._still.travel(self._joints) > _SWAY_AFTER_REPEATS)
            or (not self._proven and self._still.age > _SWAY_AFTER_START)
            or (not self._proven and self._is_held_back())
        )

    def _is_held_back(self) -> bool:
        if (start := self._start) is None:
            return False
        return start.age > _FIRST_DOUBT and start.travel(self._joints) > _FIRST_TETHER / 2

    def _judge(self) -> None:
        assert self._still is not None
        # A still image is judged on its own rows: older ones may be from before the fault.
        for doubt in self._doubts() if self._swayed else filter(None, [self._far]):
            verdict = self._effect.verdict(doubt.first_row)
            if verdict.present:
                self._far, self._proven = None, True
                if doubt is self._still:
                    self._renew_stillness(self._views[-1][1])
                    self._swayed = 0.0
            elif (
                self._swayed > _SWAY_TIMES[0 if verdict.absent else 1] and doubt.age >= self._swayed
            ):
                self.fault = Fault(self._reason(), doubt.age + _LOOK_BACK)

    def _reason(self) -> str:
        assert self._still is not None
        if self._still.age >= self._swayed and self._repeats:
            cause = "the camera repeats one picture, or the target is fixed in the image"
        elif self._still.age >= self._swayed:
            cause = "the target is fixed in the image, or the camera is frozen or not on the arm"
        else:
            cause = "the camera is not on the arm, or its picture is late or not live"
        return f"moving the joints has no effect on the target: {cause}"


def _slowness(limits: Limits) -> float:
    """Return how many times longer than by default these limits need for the same sway."""
    speed, acceleration = ((each / limits.scale).min() for each in limits.table[2:])
    return float(max(1, TOP_SPEED / speed, math.sqrt(TOP_ACCELERATION / acceleration)))
