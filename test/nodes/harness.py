"""Starting our processes as a user does, beside nodes that spin in the test's own process."""

import contextlib
import itertools
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import mock_arm
import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from stalls import StallMeter
from std_srvs.srv import Trigger

PATIENCE = 30.0  # [s]; generous, since no test is about speed
_numbers = itertools.count()


def wait_until(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


class Process:
    """A command in a session of its own, with its output in a file."""

    def __init__(self, command, folder):
        self._output = Path(tempfile.mkstemp(".log", dir=folder)[1])
        with self._output.open("w") as file:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                stdout=file,
                stderr=file,
                cwd=folder,
                start_new_session=True,
            )
        self._family, self._closed = {}, False

    @property
    def output(self):
        return self._output.read_text()

    def family(self):
        """Return the process ids of the command and its descendants, by node name."""
        self._family["track"] = self.popen.pid
        waiting = [self.popen.pid]
        while waiting:
            pid = waiting.pop()
            with contextlib.suppress(OSError):
                for word in Path(f"/proc/{pid}/cmdline").read_text().split("\0"):
                    if word.startswith("rq_learning.nodes."):
                        self._family[word.rpartition(".")[2]] = pid
                    elif word.endswith(("/ros2_control_node", "/robot_state_publisher")):
                        self._family[Path(word).name] = pid  # `ros2 run` passes no signal on
                for children in Path(f"/proc/{pid}/task").glob("*/children"):
                    waiting += map(int, children.read_text().split())
        return self._family

    def survivors(self):
        return [name for name, pid in self._family.items() if _alive(pid)]

    def press_ctrl_c(self):
        os.killpg(self.popen.pid, signal.SIGINT)

    def wait(self):
        return self.popen.wait(4 * PATIENCE)

    def close(self):
        if self._closed:  # its ids may belong to other processes by now
            return
        self._closed = True
        self.family()
        for number in (signal.SIGCONT, signal.SIGTERM):
            for name in self.survivors():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self._family[name], number)
        self.wait()
        wait_until(lambda: not self.survivors())


def _alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class Lab(contextlib.ExitStack):
    """A fresh namespace, a probe node in it, and the end of all that was started."""

    command = (sys.executable, "-m", "rq_learning.cli")

    def __init__(self, folder, namespace=None):
        super().__init__()
        self.folder = Path(folder)
        self._clients, self._processes = {}, []
        self.stalls, self.real_time = StallMeter(), False
        self.callback(self.stalls.close)
        self.namespace = namespace or f"/lab{os.getpid()}_{next(_numbers)}"
        self.parameter_file = self.folder / f"{self.namespace[1:]}.yaml"
        if not rclpy.ok():
            rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
        self.probe = self.spin(rclpy.create_node("probe", namespace=self.namespace))

    def spin(self, node):
        executor, stop = SingleThreadedExecutor(), threading.Event()
        executor.add_node(node)

        def loop():
            while not stop.is_set():
                executor.spin_once(timeout_sec=0.02)

        thread = threading.Thread(target=loop)
        thread.start()
        for cleanup in (node.destroy_node, executor.shutdown, thread.join, stop.set):
            self.callback(cleanup)
        return node

    def process_ids(self):
        return [pid for each in self._processes for pid in each.family().values()]

    def outputs(self):
        return "\n".join(f"$ {each.popen.args[1:]}\n{each.output}" for each in self._processes)

    def arm(self, **options):
        self.real_time = True
        return self.spin(mock_arm.MockArm(self.namespace, **options))

    def start(self, *command):
        process = Process(command, self.folder)
        self.callback(process.close)
        self._processes.append(process)
        return process

    def node(self, name, *parameters):
        options = [word for each in parameters for word in ("-p", each)]
        remap = f"__ns:={self.namespace}"
        module = f"rq_learning.nodes.{name}"
        return self.start(sys.executable, "-m", module, "--ros-args", "-r", remap, *options)

    def track(self, *options):
        return self.start(*self.command, "track", "--namespace", self.namespace, *options)

    def track_real(self, *options, parameters=""):
        self.parameter_file.write_text(
            mock_arm.PARAMETERS + "".join(f"    {line}\n" for line in parameters.splitlines())
        )
        return self.track("--no-sim", "--params", self.parameter_file, *options)

    def guard_alone(self, velocities, *parameters):
        """Start an enabled guard, and return it and the message that it gets again and again."""
        guard = self.node("guard", "joints:=[shoulder, elbow]", "enable:=true", *parameters)
        publisher = self.probe.create_publisher(JointState, "tracking/joint_velocities", 1)
        wanted = JointState(name=["shoulder", "elbow"], velocity=velocities)
        self.probe.create_timer(0.05, lambda: publisher.publish(wanted))
        return guard, wanted

    def listen(self, kind, topic, qos=100):
        heard = []
        self.probe.create_subscription(kind, topic, heard.append, qos)
        return heard

    def call(self, service, kind=Trigger, **request):
        if service not in self._clients:
            self._clients[service] = self.probe.create_client(kind, service)
        client = self._clients[service]
        assert client.wait_for_service(PATIENCE)
        time.sleep(0.2)  # DDS drops a reply that overtakes discovery
        answer = client.call_async(kind.Request(**request))
        wait_until(answer.done)
        return answer.result()

    def status(self, node):
        """Return the values of the node's next report on /diagnostics."""
        reports, name = self.listen(DiagnosticArray, "/diagnostics"), f"{self.namespace}/{node}"
        found = wait_until(
            lambda: [s for each in list(reports) for s in each.status if s.name == name]
        )
        return {pair.key: pair.value for pair in found[0].values}


def wait_for_motion(arm):
    """Return once a command that moves the arm arrives."""
    seen = len(arm.commands)
    wait_until(lambda: any(command.any() for _, command in arm.commands[seen:]))


def stays_still(arm, duration=1.0):
    seen = len(arm.commands)
    time.sleep(duration)
    return not arm.command.any() and not any(each.any() for _, each in arm.commands[seen:])


def moving_arm(lab, *options, **arm_options):
    """Return a mock arm that tracks, and the run that drives it."""
    arm = lab.arm(**arm_options)
    interface = "interface: trajectory" if arm_options.get("kind") == "trajectory" else ""
    run = lab.track_real("--enable", *options, parameters=interface)
    wait_for_motion(arm)
    time.sleep(0.5)
    run.family()
    wait_for_motion(arm)
    return arm, run


def read_log(path):
    return np.genfromtxt(path, delimiter=",", names=True)
