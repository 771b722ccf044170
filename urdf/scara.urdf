<?xml version="1.0"?>
<!-- A two-link SCARA with a camera at its tip. The one source of geometry and joint limits.
     Parts named "span" and "end" follow when a rig asks for other link lengths. -->
<robot name="scara">
  <material name="shell"><color rgba="0.92 0.93 0.95 1"/></material>
  <material name="accent"><color rgba="0.10 0.42 0.75 1"/></material>
  <material name="graphite"><color rgba="0.18 0.19 0.22 1"/></material>

  <!-- No inertia: KDL, and so robot_state_publisher, warns of one on the root. -->
  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.09" length="0.02"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.16"/>
      <geometry><cylinder radius="0.05" length="0.28"/></geometry>
      <material name="graphite"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.15"/>
      <geometry><cylinder radius="0.05" length="0.30"/></geometry>
    </collision>
  </link>

  <joint name="joint1" type="revolute">
    <parent link="base_link"/>
    <child link="link1"/>
    <origin xyz="0 0 0.33"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.5235987756" upper="3.6651914292" velocity="6.0" effort="120"/>
  </joint>

  <link name="link1">
    <inertial>
      <origin xyz="0.15 0 0"/>
      <mass value="1.5"/>
      <inertia ixx="0.0013" ixy="0" ixz="0" iyy="0.0117" iyz="0" izz="0.0123"/>
    </inertial>
    <visual>
      <geometry><cylinder radius="0.055" length="0.06"/></geometry>
      <material name="accent"/>
    </visual>
    <visual name="span">
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.30 0.08 0.05"/></geometry>
      <material name="accent"/>
    </visual>
    <visual name="end">
      <origin xyz="0.30 0 0"/>
      <geometry><cylinder radius="0.045" length="0.06"/></geometry>
      <material name="accent"/>
    </visual>
    <collision name="span">
      <origin xyz="0.15 0 0"/>
      <geometry><box size="0.30 0.08 0.05"/></geometry>
    </collision>
  </link>

  <joint name="joint2" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0.30 0 -0.055"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.5235987756" upper="3.6651914292" velocity="6.0" effort="60"/>
  </joint>

  <link name="link2">
    <inertial>
      <origin xyz="0.125 0 0"/>
      <mass value="0.8"/>
      <inertia ixx="0.0004" ixy="0" ixz="0" iyy="0.0043" iyz="0" izz="0.0044"/>
    </inertial>
    <visual>
      <geometry><cylinder radius="0.042" length="0.05"/></geometry>
      <material name="shell"/>
    </visual>
    <visual name="span">
      <origin xyz="0.125 0 0"/>
      <geometry><box size="0.25 0.06 0.04"/></geometry>
      <material name="shell"/>
    </visual>
    <visual name="end">
      <origin xyz="0.25 0 0"/>
      <geometry><cylinder radius="0.034" length="0.05"/></geometry>
      <material name="shell"/>
    </visual>
    <collision name="span">
      <origin xyz="0.125 0 0"/>
      <geometry><box size="0.25 0.06 0.04"/></geometry>
    </collision>
  </link>

  <joint name="camera_mount" type="fixed">
    <parent link="link2"/>
    <child link="camera_link"/>
    <origin xyz="0.25 0 -0.04"/>
  </joint>

  <link name="camera_link">
    <inertial>
      <mass value="0.08"/>
      <inertia ixx="0.00002" ixy="0" ixz="0" iyy="0.00002" iyz="0" izz="0.00002"/>
    </inertial>
    <visual>
      <geometry><box size="0.04 0.04 0.03"/></geometry>
      <material name="graphite"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.02"/>
      <geometry><cylinder radius="0.012" length="0.01"/></geometry>
      <material name="graphite"/>
    </visual>
  </link>

  <!-- x to the right of the image, y down it, z along the line of sight. -->
  <joint name="camera_optical_joint" type="fixed">
    <parent link="camera_link"/>
    <child link="camera_optical_frame"/>
    <origin xyz="0 0 -0.025" rpy="3.1415926536 0 0"/>
  </joint>

  <link name="camera_optical_frame">
    <inertial>
      <mass value="0.001"/>
      <inertia ixx="1e-7" ixy="0" ixz="0" iyy="1e-7" iyz="0" izz="1e-7"/>
    </inertial>
  </link>
</robot>
