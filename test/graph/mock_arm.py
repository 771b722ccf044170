"""A four-joint SCARA and a webcam that behave as real drivers do. It imports nothing of ours."""

import array
import math
import random
import time
from collections import deque

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

JOINTS = ["lift", "elbow", "shoulder", "wrist"]  # the controller's order
ELBOW, SHOULDER = 1, 2
LINKS = (0.33, 0.22)  # [m]
LIMITS = {"shoulder": (-0.6, 3.0), "elbow": (0.1, 2.8), "lift": (0, 0.2), "wrist": (-3, 3)}
CAMERA_YAW = 2.2  # [rad]
CAMERA_DELAY = 0.06  # [s]
WIDTH, HEIGHT, METRES_A_PIXEL = 320, 240, 0.2 / 240
PARAMETERS = "/**:\n  ros__parameters:\n    joints: [shoulder, elbow]\n    half_view: 0.133\n"


class MockArm(Node):
    """Holds its last command for ever, dies of a wrong one, and shuffles its joint states."""

    def __init__(self, namespace, trajectory=False, seed=0, acceleration=5.0, ball_speed=0.04):
        name = "joint_trajectory_controller" if trajectory else "velocity_controller"
        super().__init__(name, namespace=namespace)
        self.declare_parameter("joints", JOINTS)
        self.acceleration = acceleration  # [rad/s²]
        self.random = random.Random(seed)
        self.position = np.array([0.1, 1.5, 0.8, 0.3])
        self.velocity = np.zeros(4)
        self.command = np.zeros(4)
        self.goal = None  # a trajectory point: position, time due
        self.commands = []  # arrival time, velocities
        self.faults = []
        self.errors = []  # time, true distance [m]
        self.poses = []
        self.frames_on = self.joint_states_on = self.ball_visible = True
        self.ball = self.tip() + np.array([0.02, -0.02])
        self.ball_velocity = np.zeros(2)
        # [m/s], from the arm's first move on. Tests use half the task's speed, since a real-time
        # run is not repeatable and a lucky fast ball must not fail one.
        self.ball_speed = ball_speed
        self.moved_at = None
        self._late_frames = deque()
        self._last_tick = self._next_frame = time.monotonic()
        self._states = self.create_publisher(JointState, "joint_states", 10)
        self._camera = self.create_publisher(Image, "camera/image_raw", qos_profile_sensor_data)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_publisher(String, "robot_description", latched).publish(String(data=_urdf()))
        if trajectory:
            self.create_subscription(JointTrajectory, "~/joint_trajectory", self._on_point, 10)
        else:
            self.plug_in()
        self.create_timer(0.01, self._tick)

    def plug_in(self):
        self.cable = self.create_subscription(
            Float64MultiArray, "~/commands", self._on_velocities, 10
        )

    def tip(self):
        inner, outer = self.position[SHOULDER], self.position[SHOULDER] + self.position[ELBOW]
        return LINKS[0] * _direction(inner) + LINKS[1] * _direction(outer)

    def stop_time(self, since):
        """Return how long after `since` the last motion was followed by a stop [s]."""
        commands = list(self.commands)
        last_moving = max(index for index, (_, each) in enumerate(commands) if each.any())
        stopped = last_moving + 1 < len(commands)
        return commands[last_moving + 1][0] - since if stopped else math.inf

    def mean_error_mm(self, start, end):
        """Return the mean error between two times [s] after the first move."""
        return 1000 * np.mean([e for t, e in self.errors if start <= t - self.moved_at < end])

    def _on_velocities(self, message):
        if len(message.data) != len(JOINTS) or not np.isfinite(message.data).all():
            self.faults.append(message)
        elif not self.faults:
            self._accept(np.array(message.data))

    def _on_point(self, message):
        (point,) = message.points
        due = point.time_from_start.sec + 1e-9 * point.time_from_start.nanosec
        whole = sorted(message.joint_names) == sorted(JOINTS) and np.isfinite(point.positions).all()
        if not whole or any(point.velocities) or due <= 0 or message.header.stamp != Time():
            self.faults.append(message)
            return
        goal = np.array([point.positions[message.joint_names.index(name)] for name in JOINTS])
        self.goal = (goal, time.monotonic() + due)
        self._accept((goal - self.position) / due)

    def _accept(self, velocities):
        self.command = velocities
        self.commands.append((time.monotonic(), velocities))
        if self.moved_at is None and velocities.any():
            self.moved_at = time.monotonic()

    def _tick(self):
        now = time.monotonic()
        step, self._last_tick = now - self._last_tick, now
        if self.goal is not None and now >= self.goal[1]:
            self.goal = None
            self._accept(np.zeros(4))
        most = self.acceleration * step
        self.velocity = self.velocity + np.clip(self.command - self.velocity, -most, most)
        self.position = self.position + step * self.velocity
        self.poses.append(self.position)
        if self.moved_at is not None:
            self._move_ball(step)
            self.errors.append((now, math.dist(self.ball, self.tip())))
        if self.joint_states_on:
            self._publish_states()
        if now >= self._next_frame:
            self._next_frame = max(self._next_frame + 1 / 30, now)
            self._late_frames.append((now + CAMERA_DELAY - 0.005, self._photograph()))
        while self._late_frames and self._late_frames[0][0] <= now:
            frame = self._late_frames.popleft()[1]
            if self.frames_on:
                self._camera.publish(frame)

    def _move_ball(self, step):
        sigma = self.ball_speed / math.sqrt(math.pi / 2) * math.sqrt(2 * step)
        kick = [self.random.gauss(0, sigma) for _ in range(2)]
        self.ball_velocity = (1 - step) * self.ball_velocity + kick
        self.ball = self.ball + step * self.ball_velocity
        radius, bearing = math.hypot(*self.ball), math.atan2(self.ball[1], self.ball[0])
        outward, forward = _direction(bearing), _direction(bearing + math.pi / 2)
        walls = [(radius > 0.517, outward), (radius < 0.253, -outward)]
        walls += [(bearing > 2.62, forward), (bearing < 0.52, -forward)]
        for beyond, normal in walls:
            if beyond and self.ball_velocity @ normal > 0:
                self.ball_velocity -= 2 * (self.ball_velocity @ normal) * normal

    def _publish_states(self):
        # One message or two, with a stranger among the joints, and no usable velocities.
        joints = [*zip(JOINTS, self.position.tolist(), strict=True), ("gripper", 0.0)]
        self.random.shuffle(joints)
        cut = self.random.choice([2, 5, 5])
        for part in filter(None, (joints[:cut], joints[cut:])):
            names, positions = map(list, zip(*part, strict=True))
            velocities = self.random.choice([[], [math.nan] * len(part)])
            self._states.publish(JointState(name=names, position=positions, velocity=velocities))

    def _photograph(self):
        yuyv = np.full((HEIGHT, WIDTH, 2), 128, np.uint8)
        heading = self.position[SHOULDER] + self.position[ELBOW] + CAMERA_YAW
        axes = np.array([_direction(heading), _direction(heading - math.pi / 2)])
        noise = [self.random.gauss(0, 0.0005) for _ in range(2)]
        x, y = axes @ (self.ball + noise - self.tip()) / METRES_A_PIXEL
        if self.ball_visible:
            down, across = np.ogrid[:HEIGHT, :WIDTH]
            ball = (across - (WIDTH - 1) / 2 - x) ** 2 + (down - (HEIGHT - 1) / 2 - y) ** 2 < 14**2
            yuyv[..., 0][ball] = 81
            yuyv[:, 0::2, 1][ball[:, 0::2]] = 90
            yuyv[:, 1::2, 1][ball[:, 1::2]] = 240
        frame = Image(height=HEIGHT, width=WIDTH, encoding="yuv422_yuy2", step=2 * WIDTH)
        frame.data = array.array("B", yuyv.tobytes())
        stamp = time.time() - 0.9 + self.random.uniform(-0.05, 0.05)  # off, and not in order
        frame.header.stamp = Time(sec=int(stamp), nanosec=int(stamp % 1 * 1e9))
        return frame


def _direction(angle):
    return np.array([math.cos(angle), math.sin(angle)])


def _urdf():
    joints = "".join(
        f'<joint name="{name}" type="revolute">'
        f'<limit lower="{low}" upper="{high}" velocity="2"/></joint>'
        for name, (low, high) in LIMITS.items()
    )
    return f'<robot name="mock">{joints}</robot>'
