"""A four-joint SCARA under one of ros2_control's controllers. It imports nothing of ours."""

import importlib.util
import math
import random
import time

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from mock_camera import MockCamera
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

JOINTS = ["lift", "elbow", "shoulder", "wrist"]  # the controller's order
ELBOW, SHOULDER = 1, 2
LIMITS = {"shoulder": (-0.6, 3.0), "elbow": (0.1, 2.8), "lift": (0, 0.2), "wrist": (-3, 3)}
START = (0.1, 1.5, 0.8, 0.3)
PARAMETERS = "/**:\n  ros__parameters:\n    joints: [shoulder, elbow]\n    half_view: 0.133\n"
TICK = 0.01  # [s]


def urdf(extra=""):
    parents = {"shoulder": "base", "elbow": "shoulder", "lift": "elbow", "wrist": "lift"}
    joints = "".join(
        f'<link name="{name}_link"/>'
        f'<joint name="{name}" type="{"prismatic" if name == "lift" else "revolute"}">'
        f'<parent link="{parents[name]}_link"/><child link="{name}_link"/><axis xyz="0 0 1"/>'
        f'<limit lower="{low}" upper="{high}" velocity="2" effort="9"/></joint>'
        for name, (low, high) in LIMITS.items()
    )
    return f'<robot name="mock"><link name="base_link"/>{joints}{extra}</robot>'


def stop_time(commands, since):
    """Return how long after `since` the last motion was followed by a stop [s]."""
    stopped_at = math.inf
    for when, velocities in reversed(list(commands)):
        if velocities.any():
            break
        stopped_at = when
    return stopped_at - since


class MockArm(Node):
    """Holds its last command for ever, dies of a wrong one, and shuffles its joint states.

    `kind` is a forward controller's `interface_name`, "trajectory", or "plain" for a velocity
    driver with no parameters. Under position commands the drive lags by `lag` [s] and sags.
    """

    def __init__(
        self,
        namespace,
        kind="velocity",
        seed=0,
        acceleration=5.0,
        ball_speed=0.04,
        lag=0.03,
        sag=0.0,
        from_setpoint=False,
        description=urdf(),  # noqa: B008
    ):
        name = "joint_trajectory_controller" if kind == "trajectory" else "velocity_controller"
        super().__init__(name, namespace=namespace, start_parameter_services=kind != "plain")
        self.declare_parameter("joints", JOINTS)
        self.acceleration, self.lag, self.sag = acceleration, lag, sag
        self.random = random.Random(seed)
        self.camera = MockCamera(self, seed, ball_speed)
        self.position, self.velocity, self.command = np.array(START), np.zeros(4), np.zeros(4)
        self.setpoint = self.position + sag if kind in ("trajectory", "position") else None
        self.path = None  # the times and positions of a trajectory
        self.active = self.joint_states_on = True
        self.jog = None  # velocities at which the arm moves, deaf to its controller
        self.reading = lambda position: position
        self.commands = []  # arrival time, velocities
        self.points = []
        self.faults = []
        self.poses = []
        self.moved_at = None
        self._last_tick = time.monotonic()
        self._states = self.create_publisher(JointState, "joint_states", 10)
        if description:
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            publisher = self.create_publisher(String, "robot_description", latched)
            publisher.publish(String(data=description))
        if kind == "trajectory":
            self._from_setpoint = self.declare_parameter(
                "interpolate_from_desired_state", from_setpoint
            ).value
            self.create_subscription(JointTrajectory, "~/joint_trajectory", self._on_points, 10)
        else:
            self.declare_parameter("interface_name", kind)
            self.plug_in()
        self.create_timer(TICK, self._tick)

    def plug_in(self):
        self.cable = self.create_subscription(Float64MultiArray, "~/commands", self._on_values, 10)

    def stop_time(self, since):
        return stop_time(self.commands, since)

    def _on_values(self, message):
        if len(message.data) != len(JOINTS) or not np.isfinite(message.data).all():
            self.faults.append(message)
        elif self.setpoint is not None:
            before, self.setpoint = self.setpoint, np.array(message.data)
            self.points.append(self.setpoint)
            self._accept(np.round((self.setpoint - before) / (2 * TICK), 9))
        elif not self.faults:
            self._accept(np.array(message.data))

    def _on_points(self, message):
        times = [p.time_from_start.sec + 1e-9 * p.time_from_start.nanosec for p in message.points]
        if (
            sorted(message.joint_names) != sorted(JOINTS)
            or not all(np.isfinite(p.positions).sum() == len(JOINTS) for p in message.points)
            or any(message.points[-1].velocities)
            or (np.diff(times) <= 0).any()
            or message.header.stamp != Time()
        ):
            self.faults.append(message)
            return
        order = [message.joint_names.index(name) for name in JOINTS]
        points = [np.array(each.positions)[order] for each in message.points]
        self.points += points
        if times[0] > 0:  # the way to the first point starts at the reading, unless told otherwise
            start = self.setpoint if self._from_setpoint else self.reading(self.position)
            times, points = [0, *times], [start, *points]
        self.path = (time.monotonic() + np.array(times), np.array(points))
        self._accept(np.round((points[-1] - points[0]) / times[-1], 9))

    def _accept(self, velocities):
        self.command = velocities
        self.commands.append((time.monotonic(), velocities))
        if self.moved_at is None and velocities.any():
            self.moved_at = time.monotonic()

    def _tick(self):
        now = time.monotonic()
        step, self._last_tick = now - self._last_tick, now
        if self.path is not None:
            times, points = self.path
            self.setpoint = np.array([np.interp(now + TICK, times, each) for each in points.T])
            if now >= times[-1]:
                self.path = None
                self._accept(np.zeros(4))
        if self.jog is not None or not self.active:
            self.velocity = np.zeros(4) if self.jog is None else np.array(self.jog)
        elif self.setpoint is not None:
            self.velocity = (self.setpoint - self.sag - self.position) / (self.lag + step)
        else:
            most = self.acceleration * step
            self.velocity = self.velocity + np.clip(self.command - self.velocity, -most, most)
        self.position = self.position + step * self.velocity
        self.poses.append(self.position)
        if self.joint_states_on:
            self._publish_states()
        self.camera.tick(self.position[SHOULDER], self.position[ELBOW])

    def _publish_states(self):
        # One message or two, with a stranger among the joints, and no usable velocities.
        joints = [*zip(JOINTS, self.reading(self.position).tolist(), strict=True), ("gripper", 0.0)]
        self.random.shuffle(joints)
        cut = self.random.choice([2, 5, 5])
        for part in filter(None, (joints[:cut], joints[cut:])):
            names, positions = map(list, zip(*part, strict=True))
            velocities = self.random.choice([[], [math.nan] * len(part)])
            self._states.publish(JointState(name=names, position=positions, velocity=velocities))


class MockManager(Node):
    """Says whether the arm's controller is active, by service and once a second in diagnostics."""

    def __init__(self, arm):
        super().__init__("controller_manager", namespace=arm.get_namespace())
        self._arm, self._types = arm, None
        if importlib.util.find_spec("controller_manager_msgs"):
            self._types = importlib.import_module("controller_manager_msgs.msg")
            service = importlib.import_module("controller_manager_msgs.srv").ListControllers
        else:
            service = Trigger  # without the type, others can see only the name
        self.create_service(service, "~/list_controllers", self._list)
        self._reports = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self.create_timer(1, self._report)

    @property
    def _state(self):
        return "active" if self._arm.active else "inactive"

    def _list(self, _, answer):
        answer.controller = [
            self._types.ControllerState(name=self._arm.get_name(), state=self._state)
        ]
        return answer

    def _report(self):
        status = DiagnosticStatus(name="controller_manager: Controllers Activity")
        status.values = [KeyValue(key=f"{self._arm.get_name()}.state", value=self._state)]
        self._reports.publish(DiagnosticArray(status=[status]))
