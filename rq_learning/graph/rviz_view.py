"""rviz's saved view, aimed at a simulated arm in space."""

import atexit
import os
import tempfile

import numpy as np
import yaml

from rq_learning.graph.parameters import SimulatorSettings
from rq_learning.graph.simulated_robot import simulated_robot
from rq_learning.robot.urdf import root_link
from rq_learning.share import share_path
from rq_learning.sim.spatial.scene import scene_class


def view_of(settings: SimulatorSettings) -> str:
    """Return the path of a view that shows the arm, its camera and its target, until we exit."""
    robot, rng = simulated_robot(settings), np.random.default_rng(0)
    scene = scene_class(settings)(settings, robot, 1.0, rng, rng)
    points = np.array([np.eye(4), scene.tool, scene.camera, scene.marker])[:, :3, 3]
    low, high = points.min(axis=0), points.max(axis=0)
    config = yaml.safe_load(share_path("config/tracking.rviz").read_text(encoding="utf-8"))
    manager = config["Visualization Manager"]
    manager["Global Options"]["Fixed Frame"] = root_link(robot.urdf)
    manager["Views"]["Current"] |= {
        "Focal Point": dict(zip("XYZ", ((low + high) / 2 + (0, 0, 0.05)).tolist(), strict=True)),
        "Distance": 0.4 + 1.6 * float(np.linalg.norm(high - low)),
    }
    with tempfile.NamedTemporaryFile("w", suffix=".rviz", delete=False) as file:
        yaml.safe_dump(config, file)
    atexit.register(os.remove, file.name)
    return file.name
