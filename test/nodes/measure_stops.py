"""How soon the arm stops, and how a trajectory controller keeps pace. `measure.py` runs these."""

import itertools
import math
import os
import random
import select
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE, Popen
from unittest import mock

import numpy as np
import ros2_control
from harness import Lab, wait_for_motion, wait_until
from mock_arm import SHOULDER

from rq_learning.experiments.report import spread
from rq_learning.graph.udp_only import keep_to_udp

GUARDS_AT_ONCE = 2
# It writes without end, or with the argument `ask` once for each line of input.
WRITER = """
import rclpy, rclpy.serialization, sys
from std_msgs.msg import Float64MultiArray
rclpy.init()
publisher = rclpy.create_node("writer").create_publisher(Float64MultiArray, sys.argv[1], 1)
message = rclpy.serialization.serialize_message(Float64MultiArray())
for _ in sys.stdin if "ask" in sys.argv else iter(int, 1):
    publisher.publish(message)
    if "ask" in sys.argv:
        print(publisher.get_subscription_count(), flush=True)
"""


def kills(folder, seeds, victims="any"):
    """Kill or freeze a process of a tracking run at a random moment; once for each seed.

    With `guard`, kill a guard that runs alone. The time runs until the joints' speed is zero: on
    ros2_control's mock hardware where that is installed, else at the mock arm.
    """
    times, at_once = {}, GUARDS_AT_ONCE if victims == "guard" else 1
    labs = [Lab(tempfile.mkdtemp(dir=folder)) for _ in range(at_once)]
    shares = [seeds[first::at_once] for first in range(at_once)]
    with ThreadPoolExecutor(at_once) as pool:
        for cause, took in itertools.chain(*pool.map(_kills, labs, shares, [victims] * at_once)):
            times.setdefault(cause, []).append(took)
    for cause, each in sorted(times.items()):
        print(f"{cause}: {len(each)} times, stopped after {spread(each, 3)} s")


def _kills(lab, seeds, victims):
    results = []
    with lab:
        real = ros2_control.installed()
        arm = ros2_control.RealControllers(lab, "velocity_controller") if real else lab.arm()
        if victims == "guard":
            first, wanted = lab.guard_alone([0.0, 0.0])
            first.close()
            arm.camera.tick = lambda *_: None
        for seed in seeds:
            rng, arm.camera.ball = random.Random(seed), None  # it is put back in view
            if victims == "guard":
                wanted.velocity = [math.copysign(0.3, 1.2 - arm.position[SHOULDER]), 0.0]
                run = lab.node("guard", "joints:=[shoulder, elbow]", "enable:=true")
            else:
                run = lab.track_real("--enable")
            wait_for_motion(arm)
            victim, number = "guard", signal.SIGKILL
            if victims != "guard":
                victim = rng.choice(sorted(run.family()))
                number = rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGSTOP])
            pid = run.family()[victim]
            time.sleep(rng.uniform(0, 0.3))
            wait_until(lambda: arm.command.any())
            started = time.monotonic()
            os.kill(pid, number)
            time.sleep(0.5)
            results.append((f"{number.name} {victim}", arm.stop_time(started)))
            print(f"seed {seed}: {results[-1][0]}, {results[-1][1]:.3f} s", file=sys.stderr)
            run.close()
            assert not arm.command.any(), f"the arm never stopped: {run.output}"
    return results


def locked_port(folder, seeds):
    """Kill the guard together with a process that is writing to the controller's shared memory."""
    times = []
    with mock.patch.dict(os.environ):  # the lock must not blind the observer
        keep_to_udp()
        first = Lab(folder)  # its participant serves the later ones
    for seed in seeds:
        with Lab(tempfile.mkdtemp(dir=folder)) as lab:
            arm = ros2_control.RealControllers(lab, "velocity_controller")
            arm.spawn("arm_controller", "--inactive")
            writer = (sys.executable, "-c", WRITER, f"{lab.namespace}/arm_controller/commands")
            other = lab.enter_context(Popen([*writer, "ask"], stdin=PIPE, stdout=PIPE, bufsize=0))
            lab.callback(other.kill)
            guard, _ = lab.guard_alone([0.03, 0.0])
            wait_for_motion(arm)
            wait_until(lambda other=other: _writes(other, 5) == b"1\n")
            flood = lab.start(*writer).popen
            time.sleep(1.5)
            _freeze_inside_a_write(flood, other, arm, random.Random(seed))
            started = time.monotonic()
            flood.kill()
            guard.popen.kill()
            time.sleep(1.5)
            times.append(arm.stop_time(started))
            print(f"seed {seed}: {times[-1]:.3f} s")
    first.close()
    print(f"stopped after {spread(times, 3)} s")


def _writes(writer, patience):
    writer.stdin.write(b"\n")
    return select.select([writer.stdout], [], [], patience)[0] and writer.stdout.readline()


def _freeze_inside_a_write(flood, other, arm, rng):
    """Freeze it until that blocks another writer, which shows that it holds the port's lock."""
    for _ in range(2000):
        flood.send_signal(signal.SIGSTOP)
        time.sleep(0.002)
        blocked = not _writes(other, 0.1)
        if blocked and arm.command.any():
            return
        flood.send_signal(signal.SIGCONT)
        if blocked:
            print("the lock alone had stopped the arm")
            assert select.select([other.stdout], [], [], 5)[0]
            other.stdout.readline()
        time.sleep(rng.uniform(0.001, 0.003))
    raise AssertionError("it was never caught with the lock")


def pace(folder, seeds, hardware=ros2_control.GENERIC_SYSTEM):
    """Drive the real trajectory controller, then hold. `hardware` is the URDF's plugin tags."""
    for seed in seeds:
        with Lab(tempfile.mkdtemp(dir=folder)) as lab:
            speed = random.Random(seed).uniform(0.3, 0.6)
            arm = ros2_control.RealControllers(
                lab, "joint_trajectory_controller", hardware=hardware
            )
            _, wanted = lab.guard_alone([speed, 0.0], "interface:=trajectory")
            wait_until(lambda arm=arm: arm.command[SHOULDER] > 0.1)
            time.sleep(0.5)
            start, since = arm.position[SHOULDER], time.monotonic()
            time.sleep(1.5)
            share = (arm.position[SHOULDER] - start) / (time.monotonic() - since) / speed
            wanted.velocity = [0.0, 0.0]
            time.sleep(0.8)
            first = len(arm.poses)
            for service in ("stop", "enable", "stop", "enable"):
                assert lab.call(f"guard/{service}").success
            time.sleep(2)
            drift = np.ptp(arm.poses[first:], axis=0).max()
            print(f"seed {seed}: {share:.1%} of {speed:.2f} rad/s; then moved {drift:.5f} rad")
