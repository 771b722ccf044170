"""The `simulator` node: it offers what a ros2_control arm and a webcam offer."""

import math
import time

import numpy as np
from builtin_interfaces.msg import Time
from rclpy import clock
from rclpy.duration import Duration
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float64MultiArray, Header, String
from visualization_msgs.msg import MarkerArray

from rq_learning.errors import InputError
from rq_learning.graph import topics
from rq_learning.graph.parameters import SimulatorSettings
from rq_learning.graph.simulated_robot import simulated_robot
from rq_learning.nodes import messages
from rq_learning.nodes.base import LATCHED, GraphNode, stream_qos
from rq_learning.nodes.process import run
from rq_learning.nodes.scene_markers import SceneMarkers
from rq_learning.sim.camera import Camera
from rq_learning.sim.simulation import Simulation, SpatialSimulation, TableSimulation
from rq_learning.sim.world import PHYSICS_STEP
from rq_learning.tracking.task import CONTROL_PERIOD

_MARKER_PERIOD = 0.1  # [s]
_LONGEST_CATCH_UP = 0.5  # [s]; after a longer stall the scene skips the time
_STARTING_TIME = 3.0  # [s]


class Simulator(GraphNode[SimulatorSettings]):
    """Runs on the wall clock, or in lock step: one frame, or `period`, for each command."""

    def __init__(self) -> None:
        super().__init__("simulator", SimulatorSettings)
        settings = self.settings
        path_rng, rng = map(np.random.default_rng, np.random.SeedSequence(settings.seed).spawn(2))
        period, self._positional = (
            settings.period or CONTROL_PERIOD,
            settings.interface == "position",
        )
        if not settings.takes_interface:
            raise InputError(f"this simulated arm has no interface {settings.interface}")
        self._simulation: Simulation
        if settings.spatial:
            robot = simulated_robot(settings)
            self._names = robot.joints
            self._simulation = SpatialSimulation(
                settings, robot, period, path_rng, rng, self._positional
            )
        else:
            self._names = settings.joints
            self._simulation = TableSimulation(settings, period, path_rng, rng)
        self._scene = self._simulation.scene
        self._camera = Camera(self._simulation.frame, self._scene, settings, rng)
        self._started = self._caught_up = time.monotonic()
        self._ball_waits = settings.simulated  # in a launched run, for the other nodes to start
        self._steps, self._wall_clock = 0, clock.Clock()
        self._drawing = SceneMarkers(self._simulation)
        image_qos = stream_qos(settings.lock_step, history=1)
        self._images = self.create_publisher(Image, topics.CAMERA, image_qos)
        self._joints = self.create_publisher(JointState, topics.JOINT_STATES, self.qos)
        self._truth = self.create_publisher(JointState, topics.GROUND_TRUTH, self.logged_qos)
        self._markers = self.create_publisher(MarkerArray, topics.SCENE_MARKERS, 1)
        description = self.create_publisher(String, topics.DESCRIPTION, LATCHED)
        description.publish(String(data=self._simulation.urdf))
        commands = topics.COMMANDS[settings.interface]
        self.create_subscription(Float64MultiArray, commands, self._on_command, self.qos)
        self.every(_MARKER_PERIOD, self._refuse_rivals)
        self.every(_MARKER_PERIOD, self._publish_markers)
        if settings.lock_step:
            self._ticks = self.create_publisher(Clock, topics.CLOCK, 1)
            self._publish()
        else:
            self.every(1 / settings.frame_rate, self._on_frame_time)

    def finish(self) -> None:
        self._simulation.close()

    def _on_command(self, message: Float64MultiArray) -> None:
        command = np.array(message.data)
        if len(command) != len(self._names) or not np.isfinite(command).all():
            self.complain_once("Ignoring commands without a finite value for each joint")
        elif not self.settings.lock_step:
            self._catch_up()
            self._ball_waits &= not (self._positional or command.any())
            self._scene.command(command)
        else:
            self._scene.command(command)
            # No command will answer a dropped frame, so that step goes by under the old one.
            while self._steps < (self.settings.steps or math.inf):
                self._advance(self.settings.period or 1 / self.settings.frame_rate)
                if self._publish():
                    break

    def _on_frame_time(self) -> None:
        self._catch_up()
        self._publish()

    def _catch_up(self) -> None:
        """Advance to the wall clock."""
        duration = (time.monotonic() - self._caught_up) // PHYSICS_STEP * PHYSICS_STEP
        self._caught_up += duration
        if duration and not self._ball_waits:
            self._advance(min(duration, _LONGEST_CATCH_UP))

    def _advance(self, duration: float) -> None:
        self._scene.advance(duration)
        self._camera.advance(duration)

    def _publish(self) -> bool:
        """Publish the sensors and the ground truth. Return whether there was a frame."""
        started, scene = time.monotonic(), self._scene
        behind = Duration(seconds=started - self._caught_up)  # the scene moves in whole steps
        stamp: Time = (self._wall_clock.now() - behind).to_msg()
        if self.settings.lock_step:
            stamp = messages.stamp_at(scene.time)
            self._ticks.publish(Clock(clock=stamp))
        state = {"position": scene.arm.joints, "velocity": self._simulation.velocities()}
        self._joints.publish(messages.named_values(stamp, self._names, **state))
        self._publish_truth(stamp)
        frame = self._camera.frame()
        if frame is None:
            return False
        header = Header(stamp=stamp, frame_id=topics.OPTICAL_FRAME)
        self._images.publish(messages.image_message(header, frame, self._simulation.encoding))
        self._steps += 1
        self.note_work(started)
        return True

    def _publish_truth(self, stamp: Time) -> None:
        tip, target = self._simulation.points()
        names: tuple[str, ...] = topics.GROUND_TRUTH_NAMES
        truth = np.append(tip[:2], target[:2])
        if self.settings.spatial:
            names += topics.SPATIAL_TRUTH_NAMES
            truth = np.r_[truth, tip[2], target[2], self._simulation.turns_and_camera()]
        self._truth.publish(messages.named_values(stamp, names, position=truth))

    def _refuse_rivals(self) -> None:
        """Leave a namespace that has an arm already: this graph's commands could reach it."""
        starting = time.monotonic() - self._started < _STARTING_TIME
        if starting and self.count_publishers(self._joints.topic_name) > 1:
            raise InputError(
                f"another arm or simulator publishes {self._joints.topic_name}; "
                "give this run its own namespace"
            )

    def _publish_markers(self) -> None:
        if self._markers.get_subscription_count():
            self._markers.publish(self._drawing.draw())
        else:
            self._drawing.trails.clear()


def main() -> None:
    run(Simulator)


if __name__ == "__main__":
    main()
