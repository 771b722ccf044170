"""Following docs/recipes.md to the letter, on the real ros2_control with a rendered camera."""

import re
import shlex
import time
from pathlib import Path

import numpy as np
from harness import wait_until
from rclpy.qos import qos_profile_sensor_data
from ros2_control import ControlStack
from sensor_msgs.msg import Image
from std_msgs.msg import Bool, Header

from rq_learning.nodes.messages import image_message
from rq_learning.sim.camera import CameraSettings
from rq_learning.sim.simulation import SpatialSimulation
from rq_learning.sim.spatial.goal import pixel_error
from rq_learning.sim.spatial.robots import Robot
from rq_learning.vision.features import KEEP

PAGE = Path(__file__).parents[2] / "docs/recipes.md"
RECIPES = {
    "A six-joint arm": ("velocity_controller", {"robot": "xarm6", "keep": KEEP}),
    "A pan-tilt head": ("position_controller", {"robot": "pan-tilt"}),
    "A fixed camera": ("velocity_controller", {"fixed_camera": True}),
}


class Workbench(ControlStack):
    """The target rests until it is `released`. `errors` are from the view at the start [pixels]."""

    def __init__(self, lab, recipe, seed, controller=None):
        usual, options = RECIPES[recipe]
        self.rig = CameraSettings(mount_seed=seed, camera_latency=2 / 30, **options)
        self.robot, rng = Robot(self.rig), np.random.default_rng(seed)
        self._simulation = SpatialSimulation(self.rig, self.robot, 1 / 30, rng, rng, False)
        self._scene = scene = self._simulation.scene
        self.released, self.errors = False, []
        move = scene.target.advance
        scene.target.advance = lambda duration: self.released and move(duration)
        self._goal = self._view()
        start = scene.arm.joints
        super().__init__(lab, self.robot.urdf, self.robot.joints, start, [controller or usual])
        self._frames = self.create_publisher(Image, "camera/image_raw", qos_profile_sensor_data)
        self.create_timer(1 / 30, self._photograph)

    def _view(self):
        target, *tool = self._scene.corners
        return target - sum(tool)

    def _photograph(self):
        self._scene.arm.place(self.position)
        self._scene.advance(1 / 30)
        self.errors.append(pixel_error(self.rig, self._view(), self._goal))
        frame = self._simulation.frame(False)
        self._frames.publish(image_message(Header(), frame, self._simulation.encoding))


def follow(lab, recipe, more_parameters=""):
    """Write the recipe's file, run its commands in the lab's namespace, and return the launch."""
    section = PAGE.read_text("utf-8").partition(f"## {recipe}\n")[2]
    name, text = re.search(r"`(\w+\.yaml)`:\n\n```yaml\n(.*?)```", section, re.DOTALL).groups()
    (lab.folder / name).write_text(f"{text}    {more_parameters}\n")
    first, *calls = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1].splitlines()
    steps = lab.listen(Bool, "tracking/on_target")
    run = lab.start(*shlex.split(first), "rviz:=false", f"namespace:={lab.namespace}")
    wait_until(lambda: len(steps) > 15)
    for call in calls:
        caller = lab.start(*shlex.split(call.replace(" /", f" {lab.namespace}/")))
        assert caller.wait() == 0
        assert "success=True" in caller.output, caller.output
    return run


def tracked_errors(bench, resting, moving):
    """Return the errors while the target moves for `moving` [s], after `resting` [s]."""
    time.sleep(resting)
    bench.released, first = True, len(bench.errors)
    wait_until(lambda: len(bench.errors) >= first + 30 * moving, 3 * moving)
    return np.array(bench.errors[first:])
