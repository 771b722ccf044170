"""A webcam on a SCARA's tip, and the ball that it sees. It imports nothing of ours."""

import array
import math
import random
import time
from collections import deque

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

LINKS = (0.33, 0.22)  # [m]
CAMERA_YAW = 2.2  # [rad]
CAMERA_DELAY = 0.06  # [s]
WIDTH, HEIGHT, METRES_A_PIXEL = 320, 240, 0.2 / 240


class MockCamera:
    """Late, best effort and wrongly stamped. The ball starts to wander when the arm first moves."""

    def __init__(self, node, seed, ball_speed):
        self.random = random.Random(seed)
        self.ball = self.moved_at = None
        self.ball_velocity = np.zeros(2)
        # [m/s]. Tests use half the task's speed, since a real-time run is not repeatable and a
        # lucky fast ball must not fail one.
        self.ball_speed = ball_speed
        self.frames_on = self.ball_visible = True
        self.frozen = False
        self.errors = []  # time, true distance [m]
        self._late_frames = deque()
        self._last_tick = self._next_frame = time.monotonic()
        self._publisher = node.create_publisher(Image, "camera/image_raw", qos_profile_sensor_data)

    def mean_error_mm(self, start, end):
        """Return the mean error between two times [s] after the first move."""
        return 1000 * np.mean([e for t, e in self.errors if start <= t - self.moved_at < end])

    def tick(self, shoulder, elbow):
        now = time.monotonic()
        step, self._last_tick = min(now - self._last_tick, 0.5), now
        tip = LINKS[0] * _direction(shoulder) + LINKS[1] * _direction(shoulder + elbow)
        if self.ball is None:
            self.ball, self._start = tip + np.array([0.02, -0.02]), (shoulder, elbow)
        if self.moved_at is None and math.dist(self._start, (shoulder, elbow)) > 1e-4:
            self.moved_at = now
        if self.moved_at is not None:
            self._move_ball(step)
            self.errors.append((now, math.dist(self.ball, tip)))
        if now >= self._next_frame:
            self._next_frame = max(self._next_frame + 1 / 30, now)
            if not self.frozen:
                self._picture = self._photograph(tip, shoulder + elbow + CAMERA_YAW)
            self._late_frames.append((now + CAMERA_DELAY - 0.005, self._picture))
        while self._late_frames and self._late_frames[0][0] <= now:
            frame = self._late_frames.popleft()[1]
            stamp = time.time() - 0.9 + self.random.uniform(-0.05, 0.05)  # off, and not in order
            frame.header.stamp = Time(sec=int(stamp), nanosec=int(stamp % 1 * 1e9))
            if self.frames_on:
                self._publisher.publish(frame)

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

    def _photograph(self, tip, heading):
        yuyv = np.full((HEIGHT, WIDTH, 2), 128, np.uint8)
        axes = np.array([_direction(heading), _direction(heading - math.pi / 2)])
        noise = [self.random.gauss(0, 0.0005) for _ in range(2)]
        x, y = axes @ (self.ball + noise - tip) / METRES_A_PIXEL
        if self.ball_visible:
            down, across = np.ogrid[:HEIGHT, :WIDTH]
            ball = (across - (WIDTH - 1) / 2 - x) ** 2 < 14**2 - (down - (HEIGHT - 1) / 2 - y) ** 2
            yuyv[..., 0][ball] = 81
            yuyv[:, 0::2, 1][ball[:, 0::2]] = 90
            yuyv[:, 1::2, 1][ball[:, 1::2]] = 240
        frame = Image(height=HEIGHT, width=WIDTH, encoding="yuv422_yuy2", step=2 * WIDTH)
        frame.data = array.array("B", yuyv.tobytes())
        return frame


def _direction(angle):
    return np.array([math.cos(angle), math.sin(angle)])
