"""How the marker moves: its pose in the base, from where it belongs at the arm's start."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from rq_learning.arrays import Floats
from rq_learning.errors import InputError
from rq_learning.sim.spatial import lens
from rq_learning.sim.spatial.poses import any_way, pose, rotation_vector, sideways
from rq_learning.sim.spatial.robots import Robot
from rq_learning.sim.spatial.settings import MOTIONS, SpatialRig
from rq_learning.sim.target import TIME_CONSTANT
from rq_learning.sim.tum import read_tum

PULL = 0.3  # [1/s²] back to the start
ROAMING_RANGE = (2.0, 0.8)  # [rad] either way from the start, for the first joint and the others
ROAMING_LEAN = 0.5  # [rad]; a marker that leans more is hidden from an arm that ignores tilt
ROAMING_SPEED = (0.04, 0.1)  # [m/s] and [rad/s] on average, beside the wandering
_VIEW_MARGIN = 20  # [pixels] round a displaced marker, for its paper
_ATTEMPTS = 1000


class MarkerMotion:
    """A marker that stays where it belongs. `held` is that pose in the tool's frame."""

    def __init__(
        self, rig: SpatialRig, robot: Robot, held: Floats, rng: np.random.Generator
    ) -> None:
        self._rig, self._robot, self._held, self._rng = rig, robot, held, rng
        self.start_joints = robot.start
        self.pose = self._home = robot.chain.pose(robot.start) @ held
        self._time = 0.0
        self._prepare()

    @property
    def position(self) -> Floats:
        return self.pose[:3, 3]

    def advance(self, duration: float) -> None:
        """Move on by `duration` [s]."""
        self._time += duration
        self.pose = self._moved(duration)

    def _prepare(self) -> None:
        """Draw or read what the motion needs."""

    def _moved(self, duration: float) -> Floats:
        return self.pose


class Still(MarkerMotion):
    """Rests, displaced but in view."""

    def _prepare(self) -> None:
        rig, rng = self._rig, self._rng
        for _ in range(_ATTEMPTS):
            shift, tilt, turn = rng.uniform(0, rig.displacement)
            offset = pose(any_way(shift, rng), sideways(tilt, rng))
            offset = offset @ pose(turn=(0, 0, turn * rng.choice([-1, 1])))
            seen = pose((0, 0, rig.marker_distance)) @ offset
            if lens.in_view(lens.projected(rig, seen, rig.marker_size), _VIEW_MARGIN):
                self.pose = self._home @ offset
                return
        raise InputError("the marker does not fit in the view; give it more marker_distance")


class Wander(MarkerMotion):
    """Its velocity in all six directions is an Ornstein-Uhlenbeck process, with a weak pull."""

    def _prepare(self) -> None:
        self._sigma = np.repeat([self._rig.marker_speed, self._rig.marker_spin], 3)
        self._offset, self._velocity = np.zeros(6), self._sigma * self._rng.normal(size=6)

    def _moved(self, duration: float) -> Floats:
        kept = math.exp(-duration / TIME_CONSTANT)
        kick = self._sigma * math.sqrt(1 - kept**2) * self._rng.normal(size=6)
        self._velocity = kept * self._velocity + kick - PULL * duration * self._offset
        self._offset = self._offset + duration * self._velocity
        return self._home @ pose(self._offset[:3], self._offset[3:])


class Roam(Wander):
    """Wanders round a place that a second, unseen arm carries from pose to pose."""

    def _prepare(self) -> None:
        super()._prepare()
        self._from = self._to = self._robot.start
        self._departure = self._arrival = 0.0

    def _moved(self, duration: float) -> Floats:
        chain = self._robot.chain
        if self._time >= self._arrival:
            self._from, self._to = self._to, self._next_pose()
            marks = [chain.pose(each) @ self._held for each in np.linspace(self._from, self._to, 9)]
            legs = np.linalg.inv(marks[:-1]) @ marks[1:]
            lengths = np.linalg.norm([(leg[:3, 3], rotation_vector(leg)) for leg in legs], axis=2)
            self._departure = self._time
            self._arrival = self._time + max(1.0, *lengths.sum(axis=0) / ROAMING_SPEED)
        share = (self._time - self._departure) / (self._arrival - self._departure)
        eased = (1 - math.cos(math.pi * share)) / 2
        self._home = chain.pose(self._from + eased * (self._to - self._from)) @ self._held
        return super()._moved(duration)

    def _next_pose(self) -> Floats:
        """Return joints from which the arm can still follow the wandering."""
        robot = self._robot
        first, others = ROAMING_RANGE
        reach = np.append(first, np.full(len(robot.start) - 1, others)) * robot.scales
        for _ in range(_ATTEMPTS):
            joints = robot.within(robot.start + self._rng.uniform(-reach, reach), margin=0.5)
            leans = [
                math.acos(robot.chain.pose(each)[2, 2].clip(-1, 1))
                for each in (robot.start, joints)
            ]
            dexterous = robot.dexterity(joints) >= 0.75 * robot.dexterity(robot.start)
            if dexterous and np.ptp(leans) <= ROAMING_LEAN:
                return joints
        return robot.start


class Turntable(MarkerMotion):
    """Goes round a circle in its own plane, without turning."""

    def _prepare(self) -> None:
        self._spoke = sideways(self._rig.turntable_radius, self._rng)

    def _moved(self, duration: float) -> Floats:
        turn = pose(turn=(0, 0, self._rig.turntable_speed * self._time))
        return self._home @ pose(turn[:3, :3] @ self._spoke - self._spoke)


class Recorded(MarkerMotion):
    """Repeats a recorded path from its first pose, there and back; turns are scaled too."""

    def _prepare(self) -> None:
        self._times, places, quaternions = read_tum(self._rig.motion, MOTIONS)
        quaternions[~quaternions.any(axis=1), 3] = 1  # a path of points alone
        turns = Rotation.from_quat(quaternions)
        back = turns[0].inv()
        path = np.hstack([back.apply(places - places[0]), (back * turns).as_rotvec()])
        self._path = np.ascontiguousarray(self._rig.path_scale * path.T)

    def _moved(self, duration: float) -> Floats:
        length = self._times[-1]
        time = length - abs(self._time % (2 * length) - length)
        offset = [np.interp(time, self._times, each) for each in self._path]
        return self._home @ pose(offset[:3], offset[3:])


def marker_motion(
    rig: SpatialRig, robot: Robot, held: Floats, rng: np.random.Generator
) -> MarkerMotion:
    """Return the marker at the start of `rig.motion`."""
    kinds = {"wander": Wander, "roam": Roam, "turntable": Turntable, "still": Still}
    if rig.motion.lower() in ("conveyor", "swing"):
        raise InputError(f"a marker in space moves as one of {', '.join(MOTIONS)}, or a file")
    return kinds.get(rig.motion.lower(), Recorded)(rig, robot, held, rng)
