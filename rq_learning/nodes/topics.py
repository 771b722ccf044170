"""The graph's topics. All are relative, so that a namespace moves a whole graph."""

CAMERA = "camera/image_raw"
JOINT_STATES = "joint_states"
DESCRIPTION = "robot_description"
COMMANDS = {
    "velocity": "velocity_controller/commands",
    "trajectory": "joint_trajectory_controller/joint_trajectory",
}

FEATURES = "tracking/features"
JOINT_VELOCITIES = "tracking/joint_velocities"
LIMITS = "tracking/limits"
HEARTBEATS = "tracking/heartbeats"
DEBUG_IMAGE = "tracking/debug_image"
POLICY_MARKERS = "tracking/markers"

GROUND_TRUTH = "simulator/ground_truth"
SCENE_MARKERS = "simulator/markers"

GROUND_TRUTH_NAMES = ("tip_x", "tip_y", "target_x", "target_y")
OPTICAL_FRAME = "camera_optical_frame"
# What the guard's heartbeat says.
READY, WAITING, STOPPED = "ready", "waiting", "stopped"
