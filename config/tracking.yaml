# Every parameter at its default. Copy it, keep what you change, and pass it with
# params:=FILE or --params FILE. Written by `make config` from the nodes' declarations.
# A line that is commented out is unset, or has another default for some arms.

/**:
  ros__parameters:
    # The joints to drive, 1 to 8
    joints: ["joint1", "joint2"]
    # Fixes the ball's path and the exploration (0 to 4294967295)
    # seed:
    # Time between commands [s]; unset: every frame up to 60 Hz; the papers' learners take 0.1
    # (0.016 to 0.5)
    # period:
    # The kind of controller (velocity, trajectory, position)
    interface: "velocity"
    # Half the image's longer side, at the target [m] (0.01 to 2)
    # half_view: 0.1
    # What to hold of the target's image (centre, size, angle, tilt, center)
    # keep: ["centre"]
    # Where the driver publishes positions
    joint_states_topic: "joint_states"
    # An input older than this stops the arm [s] (0.05 to 2)
    timeout: 0.2
    # With more than two joints, limit the tool's speed and place; it needs the URDF
    limit_tool: true
    # The URDF's link for that; unset: the end of the chain
    # tool_link:
    # Top speed of the tool [m/s] (0.005 to 2)
    max_tool_speed: 0.25
    # How far the tool may go along each axis from where it was enabled [m] (0.02 to 10)
    box_reach: 0.3
    # The least x, y and z of the tool in the URDF's root link, such as a table [m] (-99 to 99)
    # box_lower:
    # The greatest x, y and z of the tool there [m] (-99 to 99)
    # box_upper:
    # Where the URDF is published, if anywhere
    description_topic: "robot_description"

/**/simulator:
  ros__parameters:
    # One of wander, still, conveyor, turntable, swing, or a TUM file's path; in space wander, roam,
    # turntable, still, or such a path
    motion: "wander"
    # How long a still target rests [s] (0 to 1000000000.0)
    rest_time: 8.0
    # How long it is carried to the next place [s] (0.1 to 60)
    carry_time: 1.5
    # How far it is carried [m] (0 to 0.2)
    carry_distance: 0.1
    # Length of the conveyor [m] (0.01 to 1)
    belt_length: 0.4
    # Radius of the target's circle [m] (0 to 0.2)
    turntable_radius: 0.08
    # Speed of the turntable [rad/s] (-10 to 10)
    turntable_speed: 0.8
    # Farthest that the pendulum swings out [m] (0 to 0.2)
    swing_amplitude: 0.04
    # The range that the pendulum's period is drawn from [s] (0.2 to 60)
    swing_periods: [1.0, 2.0]
    # Scales a recorded path (0 to 100)
    path_scale: 1.0
    # Lengths of the two links [m] (0.1 to 1.0)
    link_lengths: [0.3, 0.25]
    # Turn of the camera about its line of sight [rad] (-7 to 7)
    camera_yaw: 0.0
    # Flip the image left to right
    mirrored: false
    # The camera travels with the tip, but does not turn with it
    overhead: false
    # Joint speed per commanded speed; negative reverses a motor (-3 to 3)
    motor_gains: [1.0, 1.0]
    # Periods before a command takes effect; with no period set, 0.1 s each (0 to 10)
    command_delay: 0
    # How old a frame is when it arrives, to the nearest frame [s] (0 to 2)
    # camera_latency: 0.0
    # Mean speed of the target [m/s] (0 to 1)
    target_speed: 0.08
    # Standard deviation of the seen target's position [m] (0 to 0.05)
    noise: 0.0005
    # One of scara, panda, iiwa, xarm6, five-joint, pan-tilt, or a URDF's path
    robot: "scara"
    # Where the joints of an arm in space start; unset: a pose with room to move
    # start_positions:
    # The most that its motors give [rad/s²] (0.1 to 1000000.0)
    motor_acceleration: 10.0
    # Its motors and encoders go in steps of this [rad] (0 to 0.1)
    servo_step: 0.0
    # Play between each of its motors and the link [rad] (0 to 0.1)
    backlash: 0.0
    # Readings of its encoders a second; unset: one a frame (1 to 1000)
    # joint_state_rate:
    # The camera stands over the SCARA, and sees its tool
    fixed_camera: false
    # Fixes how the camera is mounted (0 to 4294967295)
    # mount_seed: 0
    # The camera is up to this far off the tool [m] (0 to 1)
    mount_offset: 0.08
    # It is tilted by up to this [rad] (0 to 1)
    mount_tilt: 0.3490658503988659
    # Of the camera that sees a marker [pixels] (100 to 5000)
    focal_length: 560.0
    # Standard deviation of the marker's corners [pixels] (0 to 10)
    pixel_noise: 0.3
    # Side of the marker [m] (0.005 to 1)
    marker_size: 0.08
    # How far before the camera it belongs [m] (0.05 to 10)
    marker_distance: 0.3
    # It wanders at this along each axis, rms [m/s] (0 to 1)
    marker_speed: 0.03
    # And at this about each axis, rms [rad/s] (0 to 3)
    marker_spin: 0.06
    # A still marker is shifted [m], tilted and turned [rad] by up to this (0 to 3.141592653589793)
    displacement: [0.1, 0.3490658503988659, 1.5707963267948966]
    # Side of the SCARA's square image [pixels] (32 to 1024)
    image_size: 128
    # Chance that a frame is dropped, never two running (0 to 1)
    dropped_frames: 0.0
    # Mean number of times a second that the ball hides (0 to 10)
    occlusions: 0.0
    # Frames a second; in lock step, a period takes its place (10 to 120)
    frame_rate: 30.0

/**/feature_extractor:
  ros__parameters:
    # What to follow (colour, color, aruco, picture, topic)
    target: "colour"
    # The target's hue [°]: 0 red, 120 green, 240 blue (0 to 360)
    hue: 0.0
    # Hues this far either side count too [°]; unset: 16, but red takes no orange (1 to 90)
    # hue_tolerance:
    # Paler pixels are not the target; unset: 0.45, or 0.55 for red (0 to 1)
    # min_saturation:
    # Darker pixels are not the target (0 to 1)
    min_brightness: 0.15
    # Smaller shares of the image are not the target (0 to 0.5)
    min_area: 0.0002
    # One of OpenCV's ArUco or AprilTag families
    aruco_dictionary: "DICT_4X4_50"
    # The marker to follow (0 to 9999)
    aruco_id: 0
    # For picture: a file that shows just the object
    # target_image:
    # A selection's share of the image's shorter side (0.05 to 1)
    select_size: 0.3
    # For topic: where your detector publishes pixels
    target_topic: "target"
    # The class_id to follow there; unset: any
    # target_class:
    # A new target must be seen in this many frames running (1 to 60)
    confirm_frames: 3
    # No other is taken for a hidden target this long [s] (0 to 3600)
    lock_timeout: 2.0
    # The camera is fixed, and sees a patch of this hue on the tool [°] (0 to 360)
    # tool_hue:
    # The camera is fixed, and sees this marker on the tool (0 to 9999)
    # tool_aruco_id:
    # The camera's Image or CompressedImage topic
    image_topic: "camera/image_raw"

/**/learner:
  ros__parameters:
    # False runs the policy frozen, with no exploration
    learning: true
    # Steps (0.1 s or longer) after each pause over which the speed rises from 35% to full (0 to
    # 10000)
    gentle_steps: 15
    # The error within which a resting arm is on target [m, as half_view is] (1e-05 to 2)
    tolerance: 0.002
    # Each kept feature's goal, unless one was taught; unset: the image's centre, and the rest as
    # first seen (-7 to 7)
    # goal:
    # Search, wait, or go home to where it was enabled; unset: search, but wait with more than two
    # joints or a fixed camera (search, wait, home)
    # when_lost:
    # How far the joints search from where the target was lost [rad, or tenths of a metre]; unset:
    # 0.4, or 2.5 in simulation (0 to 7)
    # search_radius:
    # When the search gives up [s]; unset: 10, or never in simulation (0 to 3600)
    # search_timeout:
    # The learner or servo; unset: the policy file's, else cq-plan (q, rq, cq, cq-plan, vqe, servo,
    # servo-ff, servo-kalman, servo-rls)
    # algorithm:
    # Settings of a new learner or servo, each as name=value
    # algorithm_options:
    # The policy file to resume from and save to
    # policy:
    # Time between saves of the policy [s] (0.1 to 86400)
    save_period: 10.0
    # Where limit_tool applies, learn by the twist of the last joint's link, which carries the
    # camera; false with a fixed camera
    # kinematics: true
    # The camera's optical frame, for rviz; unset: camera_optical_frame or, if the URDF has none,
    # the link that the joints move
    # marker_frame:
    # How far before the camera rviz draws [m] (0.01 to 10)
    marker_depth: 0.19

/**/guard:
  ros__parameters:
    # Top speed of each joint [rad/s] (0.01 to 6)
    max_velocity: 0.8726646259971648
    # Top acceleration of each joint [rad/s²] (0.1 to 200)
    max_acceleration: 10.0
    # Top speed of a prismatic joint [m/s]; max_velocity holds for it too (0.001 to 2)
    max_linear_velocity: 0.1
    # Top acceleration of a prismatic joint [m/s²]; likewise (0.01 to 50)
    max_linear_acceleration: 1.0
    # Lowest position of each joint [rad or m]; it can only narrow the URDF's (-13 to 13)
    # lower_limits:
    # Highest position of each joint [rad or m]; it can only narrow the URDF's (-13 to 13)
    # upper_limits:
    # The joints that slide, where no URDF says so
    # prismatic_joints:
    # The controller's topic; unset: velocity_controller/commands or
    # joint_trajectory_controller/joint_trajectory or position_controller/commands
    # command_topic:
    # All the controller's joints in its order, if it cannot be asked; unset: joints
    # controller_joints:
