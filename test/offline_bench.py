"""The tracker and the governor on a flawed arm and camera, in simulated time and without ROS.

`python test/offline_bench.py HOURS [SEED [space]]` counts the stops on sound rigs; all are false.
`python test/offline_bench.py escapes` counts the starts at which the target gets away.
`python test/offline_bench.py elbows` times the way out of a straight or wrongly bent elbow.
"""

import dataclasses
import math
import sys
from collections import Counter, deque

import numpy as np

from rq_learning.experiments.report import spread
from rq_learning.graph.parameters import GuardSettings, LearnerSettings, SimulatorSettings
from rq_learning.graph.plan import plan_graph
from rq_learning.graph.simulated_robot import simulated_robot
from rq_learning.safety.governor import Governor
from rq_learning.safety.readings import JumpCheck
from rq_learning.sim import kinematics
from rq_learning.sim.motions import make_motion
from rq_learning.sim.rig import Rig
from rq_learning.sim.spatial import lens
from rq_learning.sim.spatial.goal import pixel_error, usual_corners
from rq_learning.sim.spatial.poses import relative
from rq_learning.sim.spatial.scene import SpatialScene
from rq_learning.sim.spatial.settings import FRAME_SHAPE
from rq_learning.tracking.cadence import Cadence
from rq_learning.tracking.goals import with_known_goals
from rq_learning.tracking.tracker import Tracker
from rq_learning.vision.detection import Detection

TICK = 1 / 60  # [s]; a frame every second one


@dataclasses.dataclass
class Flaws:
    """What is normal in a drive and its sensors, in s and rad."""

    command_delay: float = 0.0
    lag: float = 0.0
    acceleration: float = 10.0
    dead_band: float = 0.0
    backlash: float = 0.0
    encoder_step: float = 1e-9
    encoder_noise: float = 0.0
    reading_period: float = TICK
    camera_delay: float = 0.06
    dropped_frames: float = 0.0


class Bench:
    """A fault is made by replacing `drive`, `read` or `see`."""

    def __init__(self, seed, rig=None, flaws=None, limits=None, target=None, **learner):
        self.rig = rig or Rig()
        self.target = target or make_motion(self.rig, np.random.default_rng([seed, 1]))
        self.limits = GuardSettings(**(limits or {})).scara_limits()
        self.start(LearnerSettings(seed=seed, half_view=self.rig.half_view, **learner), flaws)

    def start(self, settings, flaws, screws=None):
        self.flaws, self.rng = flaws or Flaws(), np.random.default_rng(settings.seed)
        self.gains = np.resize(self.rig.motor_gains, len(self.limits))
        self.store = settings.policy_store()
        task = dataclasses.replace(
            settings.task(self.limits.axes, self.store.any_pace), screws=screws
        )
        controller = self.store.start(task)
        task = with_known_goals(task, controller, settings.goal)
        self.tracker = Tracker(controller, task, settings, False)
        self.governor, self.jumps = Governor(self.limits), JumpCheck()
        self.cadence = Cadence(task.period, self.store.any_pace)
        self.motor = self.joints = self.target.start_joints
        self.velocity = self.wanted = self.command = np.zeros(len(self.limits))
        self.reading, self.read_at = self.read(), 0.0
        self.late_commands = deque([self.command] * round(self.flaws.command_delay / TICK))
        self.late_views = deque([self.see()] * round(self.flaws.camera_delay / TICK))
        self.ticks, self.fault, self.poses, self.errors = 0, None, [], []

    @property
    def time(self):
        return self.ticks * TICK

    def drive(self, command):
        """Return the motors' velocities."""
        flaws = self.flaws
        goal = np.where(np.abs(command) > flaws.dead_band, command, 0) * self.gains
        change = (goal - self.velocity) * TICK / (flaws.lag + TICK)
        return self.velocity + change.clip(-flaws.acceleration * TICK, flaws.acceleration * TICK)

    def read(self):
        noisy = self.joints + self.rng.normal(0, self.flaws.encoder_noise, len(self.limits))
        return np.round(noisy / self.flaws.encoder_step) * self.flaws.encoder_step

    def see(self):
        offset = kinematics.target_offset(self.rig, self.joints, self.target.position)
        offset = offset + self.rng.normal(0, self.rig.noise, 2)
        return offset if np.abs(offset).max() < self.rig.half_view else np.full(2, math.nan)

    def error(self):
        return math.dist(kinematics.tip_position(self.rig, self.joints), self.target.position)

    def run(self, duration):
        """Go on for `duration` [s], or until a stop. Return its fault, if any."""
        end = self.time + duration
        while self.time < end and self.fault is None:
            self.tick()
        if self.fault is not None and self.fault is not self.tracker.fault:
            self.tracker.unlearn(self.fault.age)
        return self.fault

    def coast(self):
        for _ in range(60):
            self.tick()

    def tick(self):
        self.ticks += 1
        self.late_commands.append(self.command)
        self.velocity = self.drive(self.late_commands.popleft())
        self.motor = self.motor + TICK * self.velocity
        play = self.flaws.backlash / 2
        self.joints = self.joints.clip(self.motor - play, self.motor + play)
        self.target.advance(TICK)
        self.poses.append(self.joints)
        self.errors.append(self.error())
        self.late_views.append(self.see())
        view, jumps = self.late_views.popleft(), []
        if self.time - self.read_at > self.flaws.reading_period - 1e-9:
            self.reading, self.read_at = self.read(), self.time
            for joint, axis in enumerate(self.limits.axes):
                speed = self.governor.speed_bound[joint]
                jumps.append(self.jumps.add(axis.name, self.reading[joint], self.time, speed, 1))
        if self.fault is not None:
            self.command = 0 * self.command
            return
        if self.ticks % 2 and self.rng.random() >= self.flaws.dropped_frames:
            duration = self.cadence.step_length(self.time)
            if duration is not None:
                self.wanted = self.tracker.step(np.append(view, self.reading), duration)
        position = self.governor.unwrapped(self.reading)
        self.command = self.governor.step(self.wanted, position, TICK, TICK)
        self.fault = next(filter(None, [*jumps, self.governor.fault, self.tracker.fault]), None)


class SpatialBench(Bench):
    """An arm in space after its marker, with the parameters of a simulated run."""

    def __init__(self, seed, robot="xarm6", flaws=None, **parameters):
        graph = plan_graph(robot=robot, seed=seed, **parameters)
        self.rig, guard = graph.settings(SimulatorSettings), graph.settings(GuardSettings)
        self.robot, rng = simulated_robot(self.rig), np.random.default_rng([seed, 1])
        scene = SpatialScene(self.rig, self.robot, TICK, rng, rng)
        self.target, self.mount = scene.target, scene.mount
        self.limits = guard.limits(guard.joints, {axis.name: axis for axis in self.robot.axes})
        learner = graph.settings(LearnerSettings)
        self.start(learner, flaws, learner.screws(self.robot.urdf) if learner.uses_screws else None)
        if guard.limits_tool(guard.joints):
            for each in (self.tracker, self.governor):
                each.drive.workspace = guard.workspace(self.robot.urdf, guard.joints)

    def marker(self):
        """Return the marker's pose in the camera."""
        return relative(self.target.pose, self.robot.chain.pose(self.joints) @ self.mount)

    def corners(self):
        return lens.projected(self.rig, self.marker(), self.rig.marker_size)

    def see(self):
        corners = self.corners() + self.rng.normal(0, self.rig.pixel_noise, (4, 2))
        if not lens.in_view(corners):
            return np.full(len(self.rig.features), math.nan)
        return self.rig.measured(Detection.from_corners(corners), FRAME_SHAPE)

    def error(self):
        return pixel_error(self.rig, self.corners(), usual_corners(self.rig))


def sound_bench(seed, in_space=False):
    """Return a random rig with random flaws, up to 200 ms late in its drive and in its camera."""
    rng = np.random.default_rng([seed, 2])

    def sometimes(most, least=0.0):
        return rng.uniform(least, most) if rng.random() < 0.5 else least

    rig = Rig(
        link_lengths=(rng.uniform(0.25, 0.45), rng.uniform(0.18, 0.3)),
        camera_yaw=rng.uniform(-math.pi, math.pi),
        mirrored=rng.random() < 0.3,
        overhead=rng.random() < 0.15,
        motor_gains=rng.uniform(0.6, 1.4, 2) * rng.choice([1, 1, -1], 2),
        target_speed=rng.choice([0, 0.02, 0.04, 0.08, 0.08, 0.08, 0.3]),
        noise=sometimes(0.002, 0.0003),
        half_view=rng.choice([0.1, 0.1, 0.15, 0.3]),
    )
    latency = rng.choice([0, 0.03, 0.1, 0.2])
    delay = latency * rng.choice([0, 0.5, 1])
    flaws = Flaws(
        command_delay=delay,
        lag=latency - delay,
        acceleration=rng.choice([2.5, 5, 10, 50]),
        dead_band=sometimes(0.08),
        backlash=sometimes(0.02),
        encoder_step=sometimes(0.01, 1e-9),
        encoder_noise=sometimes(0.001),
        reading_period=rng.choice([TICK, TICK, 0.05, 0.1]),
        camera_delay=rng.choice([0, 0.06, 0.1, 0.2]),
        dropped_frames=sometimes(0.1),
    )
    if in_space:
        return SpatialBench(
            seed,
            str(rng.choice(["panda", "iiwa", "xarm6", "five-joint", "pan-tilt"])),
            flaws,
            mirrored=rig.mirrored,
            motor_gains=rig.motor_gains,
            motion=str(rng.choice(["wander", "wander", "still", "turntable"])),
        )
    algorithm = rng.choice(["cq-plan"] * 5 + ["servo-rls", "servo-rls", "cq", "vqe"])
    period = [None, 0.1][rng.integers(2)]
    limits = {"max_velocity": rng.choice([0.2, *[math.radians(50)] * 4, 1.5])}
    return Bench(seed, rig, flaws, limits, algorithm=str(algorithm), period=period)


def count_false_stops(hours, first_seed, in_space):
    """Run rigs for a minute each, or until the search gives up; only that time counts."""
    seconds, seed, stops, closest = 0.0, first_seed, Counter(), math.inf
    while seconds < 3600 * hours:
        bench = sound_bench(seed, in_space)
        while bench.time < 60 and bench.tracker.state != "target lost" and not bench.run(1):
            pass
        if bench.fault:
            stops[bench.fault.reason] += 1
            print(f"seed {seed} at {bench.time:.1f} s: {bench.fault.reason}", flush=True)
        poses = np.array(bench.poses)
        closest = min(
            closest, np.minimum(poses - bench.limits.lower, bench.limits.upper - poses).min()
        )
        seconds, seed = seconds + bench.time, seed + 1
    print(
        f"{stops.total()} stops in {seconds / 3600:.1f} hours on {seed - first_seed} rigs; "
        f"closest to a limit: {closest:.3f} rad"
    )


def count_escapes(seeds):
    """Start from scratch with a turned camera that is 100 ms late, and watch for 5 s."""
    escapes = 0
    for seed in seeds:
        rig = Rig(camera_yaw=np.random.default_rng([seed, 2]).uniform(-math.pi, math.pi))
        bench = Bench(seed, rig, Flaws(camera_delay=0.1))
        while bench.time < 5 and np.isfinite(bench.see()).all():
            bench.tick()
        escapes += bench.time < 5
    print(f"the target left the view in {escapes} of {len(seeds)} starts")


def time_elbows(seeds):
    """Start from scratch near a straight elbow, with the ball 35 to 65 mm inside the reach."""
    times = []
    for seed in seeds:
        rng = np.random.default_rng([seed, 2])
        rig = Rig(camera_yaw=rng.uniform(-math.pi, math.pi), target_speed=0.04 * (seed % 2))
        ball = make_motion(rig, rng)
        ball.start_joints = rng.uniform((1.1, -0.4), (2, 0.35))
        tip = kinematics.tip_position(rig, ball.start_joints)
        ball.position = tip * rng.uniform(0.485, 0.515) / np.linalg.norm(tip)
        bench = Bench(seed, rig, target=ball)
        while bench.time < 20 and not bench.run(0.1) and max(bench.errors[-30:]) > 0.012:
            pass
        times.append(bench.time if bench.time < 20 and not bench.fault else math.inf)
    print(f"within 12 mm for 0.5 s in {np.isfinite(times).sum()} of {len(seeds)} starts, after")
    print(spread(list(filter(math.isfinite, times))), "s")


if __name__ == "__main__":
    first_seed = int(sys.argv[2]) if sys.argv[2:] else 1000
    if sys.argv[1] == "escapes":
        count_escapes(range(first_seed, first_seed + 100))
    elif sys.argv[1] == "elbows":
        time_elbows(range(first_seed, first_seed + 40))
    else:
        count_false_stops(float(sys.argv[1]), first_seed, sys.argv[3:] == ["space"])
