"""The graph's topics. All are relative, so that a namespace moves a whole graph."""

CAMERA = "camera/image_raw"
JOINT_STATES = "joint_states"
DESCRIPTION = "robot_description"
# Each value of `interface`, which names a module in nodes/outputs/, and its usual topic.
COMMANDS = {
    "velocity": "velocity_controller/commands",
    "trajectory": "joint_trajectory_controller/joint_trajectory",
    "position": "position_controller/commands",
}

FEATURES = "tracking/features"
JOINT_VELOCITIES = "tracking/joint_velocities"
LIMITS = "tracking/limits"
ON_TARGET = "tracking/on_target"
TASK = "tracking/task"
HEARTBEATS = "tracking/heartbeats"
MONITOR_VARIABLE = "RQ_LEARNING_MONITOR"  # in a node's environment: the name in `track`'s beats
FAULTS = "tracking/faults"
DEBUG_IMAGE = "tracking/debug_image"
POLICY_MARKERS = "tracking/markers"
PANEL = "tracking/panel"

CLOCK = "clock"
GROUND_TRUTH = "simulator/ground_truth"
SCENE_MARKERS = "simulator/markers"

GROUND_TRUTH_NAMES = ("tip_x", "tip_y", "target_x", "target_y")
# Of an arm in space, these follow. rx, ry and rz are a rotation vector.
SPATIAL_TRUTH_NAMES = (
    "tip_z",
    "target_z",
    *(f"{name}{axis}" for name in ("target_r", "camera_", "camera_r") for axis in "xyz"),
)
OPTICAL_FRAME = "camera_optical_frame"
# What the guard's heartbeat says.
READY, WAITING, STOPPED = "ready", "waiting", "stopped"


def view_frame(namespace: str) -> str:
    """Return rviz's fixed frame for a real arm. All arms share one tree of transforms."""
    return f"{namespace.strip('/')}/tracking_view".lstrip("/")
