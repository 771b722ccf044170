"""The figures of the ROS graph in docs/results.md: `python test/nodes/measure.py NAME [SEEDS]`."""

import array
import contextlib
import math
import os
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import recipes
from harness import Lab, read_log, wait_until
from measure_stops import kills, locked_port, pace
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float64MultiArray

from rq_learning.experiments.report import spread
from rq_learning.sim.kinematics import joint_range

FIRST_SEED = int(os.environ.get("FIRST_SEED", "1000"))  # tuning uses seeds below 100
BALL_SPEED = 0.08  # [m/s], as in the task


def lock_step(folder, seeds):
    errors, speeds = [], []
    for seed in seeds:
        with Lab(folder) as lab:
            run = lab.track("--fast", "--seed", seed, "--log", "run.csv")
            assert run.wait() == 0, run.output
        errors.append(read_log(folder / "run.csv")["error_mm"][500:].mean())
        speeds.append(float(run.output.partition("Speed: ")[2].partition("×")[0]))
        print(f"seed {seed}: {errors[-1]:.2f} mm")
    print(f"steps 500 to 1,000: {spread(errors)} mm at {spread(speeds)}× real time")


def papers(folder, seeds, algorithm="cq", steps="3000"):
    """Score the second half of a lock-step run of one of the papers' learners, as `track` does."""
    errors, unseen = [], []
    options = ("--fast", "--algorithm", algorithm, "--steps", steps, "--log", "run.csv")
    for seed in seeds:
        with Lab(folder) as lab:
            run = lab.track("--seed", seed, *options)
            assert run.popen.wait() == 0, run.output
        late = read_log(folder / "run.csv")[int(steps) // 2 :]
        errors.append(float(run.output.partition("Tracking error: ")[2].split()[0]))
        unseen.append(100 * (1 - late["seen"].mean()))
        print(f"seed {seed}: {errors[-1]:.1f} mm, unseen in {unseen[-1]:.1f}%", *_stops(run))
    print(f"{algorithm}: {spread(errors)} mm, unseen in {spread(unseen)}% of the steps")


def real_time(folder, seeds, busy="0"):
    """Score 15 to 30 s from scratch, beside `busy` processes that spin."""
    errors = []
    for seed in seeds:
        with Lab(folder) as lab:
            for _ in range(int(busy)):
                lab.start(sys.executable, "-c", "while True: pass")
            run = lab.track("--seed", seed, "--steps", 930, "--log", "run.csv")
            assert run.wait() == 0, run.output
        log = read_log(folder / "run.csv")
        scored = log["error_mm"][(log["time"] >= 15) & (log["time"] < 30)]
        errors.append(scored.mean())
        print(f"seed {seed}: {errors[-1]:.2f} mm, median {np.median(scored):.2f}", *_stops(run))
    print(f"15 to 30 s: {spread(errors)} mm")


def _stops(run):
    return [line for line in run.output.splitlines() if "Holding still" in line]


def in_space(folder, seeds, robot="xarm6", seconds="15", pace="real"):
    """Score an arm from 5 s on, from scratch; the pace `fast` is lock step."""
    errors = []
    options = ("--robot", robot, "--steps", 30 * int(seconds), *["--fast"] * (pace == "fast"))
    for seed in seeds:
        with Lab(folder) as lab:
            run = lab.track("--seed", seed, "--log", "run.csv", *options)
            assert run.wait() == 0, run.output
        log = read_log(folder / "run.csv")
        late = log[log["time"] >= 5]
        errors.append(late["error_px"].mean() if late["seen"].all() else math.inf)
        angles = f"tilt {late['tilt_deg'].mean():.1f}°, aim {late['aim_deg'].mean():.2f}°"
        print(f"seed {seed}: {errors[-1]:.2f} px, {angles}", *_stops(run))
    print(f"from 5 s on: {spread(errors)} px")


def fixed_camera(folder, seeds):
    """Score the SCARA under a fixed camera in lock step, from 5 s to 20 s."""
    (folder / "fixed.yaml").write_text("fixed_camera: true\n")
    errors, options = [], ("--fast", "--params", "fixed.yaml", "--steps", 600, "--log", "run.csv")
    for seed in seeds:
        with Lab(folder) as lab:
            run = lab.track("--seed", seed, *options)
            assert run.wait() == 0, run.output
        errors.append(read_log(folder / "run.csv")["error_px"][150:].mean())
        print(f"seed {seed}: {errors[-1]:.2f} px", *_stops(run))
    print(f"from 5 s on: {spread(errors)} px")


def six_joints(folder, seeds, interface="velocity"):
    """Follow that recipe on the real ros2_control. The marker rests for 5 s and moves for 10."""
    controller = "joint_trajectory_controller" if interface == "trajectory" else None
    for seed in seeds:
        with Lab(tempfile.mkdtemp(dir=folder)) as lab:
            bench = recipes.Workbench(lab, "A six-joint arm", seed, controller)
            run = recipes.follow(lab, "A six-joint arm", f"interface: {interface}")
            errors = recipes.tracked_errors(bench, resting=5, moving=10)
            warnings = [line for line in run.output.splitlines() if "WARN" in line]
        places = np.array([bench.robot.chain.pose(each)[:3, 3] for each in bench.poses])
        speeds = [
            np.linalg.norm(bench.robot.chain.jacobian(pose)[:3] @ velocities)
            for pose, (_, velocities) in zip(bench.poses, bench.commands, strict=True)
        ]
        tool = f"tool within {np.abs(places - places[0]).max():.2f} m at {max(speeds):.3f} m/s"
        print(f"seed {seed}: {errors.mean():.2f} px; {tool}", *warnings, flush=True)


def mock(folder, seeds, acceleration="5", *lines):
    """Score 10 to 30 s from scratch. `lines` are parameters such as `algorithm: servo-rls`."""
    errors, parameters = [], "\n".join(lines)
    kind = "trajectory" if "trajectory" in parameters else "velocity"
    options = {"kind": kind, "acceleration": float(acceleration), "ball_speed": BALL_SPEED}
    for seed in seeds:
        with Lab(folder) as lab:
            camera = lab.arm(seed=seed, **options).camera
            run = lab.track_real("--enable", "--seed", seed, parameters=parameters)
            wait_until(lambda camera=camera: camera.moved_at)
            time.sleep(30)
            errors.append(camera.mean_error_mm(10, 30))
            print(f"seed {seed}: {errors[-1]:.2f} mm", *_stops(run))
    print(f"10 to 30 s: {spread(errors)} mm")


def soak(folder, seeds):
    """Run 100,000 lock steps with dropped frames and occlusions, sampling memory and pace."""
    (folder / "faults.yaml").write_text("dropped_frames: 0.05\nocclusions: 0.01\nimage_size: 64\n")
    with Lab(folder) as lab:
        options = ("--seed", seeds[0], "--params", "faults.yaml", "--log", "run.csv")
        run, cpu, step = lab.track("--fast", "--steps", 100_000, *options), {}, 0
        for mark in (*range(10_000, 100_000, 10_000), 99_000):
            while (now := _logged_steps(folder / "run.csv")) < mark:
                assert run.popen.poll() is None, run.output
                time.sleep(1)
            usage = {name: _usage(pid) for name, pid in run.family().items()}
            for name, (seconds, megabytes) in usage.items():
                pace, cpu[name] = 1000 * (seconds - cpu.get(name, 0)) / (now - step), seconds
                print(f"{name} {pace:.2f} ms {megabytes:.0f} MB", end="; ")
            print(f"at step {(step := now)}", flush=True)
        assert run.wait() == 0, run.output
    log = read_log(folder / "run.csv")
    angles, (lower, upper) = np.c_[log["theta1"], log["theta2"]], joint_range()
    print(
        run.output,
        f"closest to a limit: {np.minimum(angles - lower, upper - angles).min():.4f} rad",
    )


def _logged_steps(path):
    with contextlib.suppress(OSError, ValueError, IndexError), path.open("rb") as file:
        file.seek(-1000, os.SEEK_END)
        return int(file.read().splitlines()[-2].partition(b",")[0])
    return 0


def _usage(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def latency(folder, seeds):
    """Time each frame, from its publication to the learner's answer reaching the driver."""
    for width, height in ((160, 120), (1280, 720)):
        with Lab(folder) as lab:
            delays = _frame_to_command(lab, width, height)
        median, worst = np.percentile(delays, [50, 99])
        print(f"{width}×{height}: median {median:.1f} ms, 99th percentile {worst:.1f} ms")


def _frame_to_command(lab, width, height):
    frames = lab.probe.create_publisher(Image, "camera/image_raw", 1)
    joints = lab.probe.create_publisher(JointState, "joint_states", 1)
    state = JointState(name=["joint1", "joint2"], position=[1.0, 1.0])
    lab.probe.create_timer(0.02, lambda: joints.publish(state))
    changes = []  # arrival time, command

    def note(command):
        if not changes or command.data != changes[-1][1]:
            changes.append((time.monotonic(), command.data))

    lab.probe.create_subscription(Float64MultiArray, "velocity_controller/commands", note, 10)
    # Without a ramp, each answer is one change of the command.
    lab.parameter_file.write_text(
        "max_acceleration: 200\nlower_limits: [0, 0]\nupper_limits: [2, 2]\n"
    )
    lab.track("--no-sim", "--enable", "--params", lab.parameter_file)
    rng, delays = np.random.default_rng(0), []
    while len(delays) < 320:
        rgb = np.full((height, width, 3), 150, np.uint8)
        centre = (rng.uniform(0.4, 0.6, 2) * (width, height)).astype(int).tolist()
        cv2.circle(rgb, centre, height // 15, (220, 20, 20), -1)
        frame = Image(height=height, width=width, encoding="rgb8", step=3 * width)
        frame.data = array.array("B", rgb.tobytes())
        seen, sent = len(changes), time.monotonic()
        frames.publish(frame)
        time.sleep(0.1)
        delays += [1000 * (arrival - sent) for arrival, _ in changes[seen:][:1]]
    return delays[20:]


if __name__ == "__main__":
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    sys.stdout.reconfigure(line_buffering=True)
    name, count, *more = [*sys.argv[1:], "10"] if len(sys.argv) == 2 else sys.argv[1:]
    measures = (lock_step, papers, real_time, in_space, six_joints, mock, soak, latency)
    measures += (fixed_camera, kills, locked_port, pace)
    measure = {each.__name__: each for each in measures}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ROS_HOME"] = scratch
        measure[name](Path(scratch), range(FIRST_SEED, FIRST_SEED + int(count)), *more)
