"""The real ros2_control on its own mock hardware, where it is installed, and a camera."""

import shutil
import subprocess
import time

import mock_arm
import numpy as np
import yaml
from harness import wait_until
from mock_camera import MockCamera
from rclpy.node import Node
from sensor_msgs.msg import JointState

GENERIC_SYSTEM = (
    '<plugin>mock_components/GenericSystem</plugin><param name="calculate_dynamics">true</param>'
)
_FORWARD = "forward_command_controller/ForwardCommandController"
_CONTROLLERS = {
    "joint_state_broadcaster": ("joint_state_broadcaster/JointStateBroadcaster", None),
    "velocity_controller": (_FORWARD, {"interface_name": "velocity"}),
    "arm_controller": (_FORWARD, {"interface_name": "position"}),
    "position_controller": (_FORWARD, {"interface_name": "position"}),
    "joint_trajectory_controller": (
        "joint_trajectory_controller/JointTrajectoryController",
        {"command_interfaces": ["position"], "state_interfaces": ["position"]},
    ),
}


def installed():
    command = ["ros2", "pkg", "prefix", "controller_manager"]
    return (
        bool(shutil.which("ros2")) and not subprocess.run(command, capture_output=True).returncode
    )


class ControlStack(Node):
    """Brings the stack up in the lab's namespace, and notes what its hardware does."""

    def __init__(self, lab, urdf, joints, start, spawned, hardware=GENERIC_SYSTEM):
        super().__init__("observer", namespace=lab.namespace)
        self._lab, self._joints, lab.real_time = lab, joints, True
        self.poses, self.commands = [], []  # the latter as measured: time, velocities
        self.create_subscription(JointState, "joint_states", self._on_state, 10)
        file = lab.folder / "controllers.yaml"
        file.write_text(yaml.safe_dump(_parameters(urdf, joints, start, hardware)))
        options = ("--ros-args", "-r", f"__ns:={lab.namespace}", "--params-file", file)
        lab.start("ros2", "run", "robot_state_publisher", "robot_state_publisher", *options)
        self.manager = lab.start("ros2", "run", "controller_manager", "ros2_control_node", *options)
        self.spawn("joint_state_broadcaster")
        self.spawn(*spawned)
        lab.spin(self)
        wait_until(lambda: self.poses)

    @property
    def position(self):
        return self.poses[-1]

    @property
    def command(self):
        return self.commands[-1][1]

    def spawn(self, *arguments):
        self._manage("run", "controller_manager", "spawner", *arguments)

    def set_state(self, controller, state):
        self._manage("control", "set_controller_state", controller, state)

    def stop_time(self, since):
        return mock_arm.stop_time(self.commands, since)

    def _manage(self, *command):
        process = self._lab.start(
            "ros2", *command, "-c", f"{self._lab.namespace}/controller_manager"
        )
        assert process.wait() == 0, process.output

    def _on_state(self, message):
        order = [message.name.index(name) for name in self._joints]
        self.poses.append(np.array(message.position)[order])
        age = time.time() - message.header.stamp.sec - 1e-9 * message.header.stamp.nanosec
        self.commands.append((time.monotonic() - age, np.array(message.velocity)[order]))


class RealControllers(ControlStack):
    """The mock arm's description and camera."""

    camera = None

    def __init__(self, lab, *spawned, seed=0, ball_speed=0.04, hardware=GENERIC_SYSTEM):
        super().__init__(lab, mock_arm.urdf(), mock_arm.JOINTS, mock_arm.START, spawned, hardware)
        self.camera = MockCamera(self, seed, ball_speed)

    def _on_state(self, message):
        super()._on_state(message)
        if self.camera is not None:
            self.camera.tick(*self.position[[mock_arm.SHOULDER, mock_arm.ELBOW]])


def _parameters(urdf, joints, starts, hardware):
    interfaces = "".join(
        f'<joint name="{name}">'
        '<command_interface name="position"/><command_interface name="velocity"/>'
        f'<state_interface name="position"><param name="initial_value">{start}</param>'
        '</state_interface><state_interface name="velocity"><param name="initial_value">0</param>'
        "</state_interface></joint>"
        for name, start in zip(joints, starts, strict=True)
    )
    system = f'<ros2_control name="arm" type="system"><hardware>{hardware}</hardware>{interfaces}'
    description = urdf.replace("</robot>", f"{system}</ros2_control></robot>")
    nodes = {
        "robot_state_publisher": {"robot_description": description},
        "controller_manager": {"update_rate": 100},
    }
    for name, (kind, own) in _CONTROLLERS.items():
        nodes["controller_manager"][name] = {"type": kind}
        if own:
            nodes[name] = {"joints": list(joints), **own}
    return {f"/**/{name}": {"ros__parameters": values} for name, values in nodes.items()}
