<?xml version="1.0"?>
<!-- A camera on two hobby servos. It looks along x when both are at 0. -->
<robot name="pan_tilt">
  <material name="accent"><color rgba="0.10 0.42 0.75 1"/></material>
  <material name="graphite"><color rgba="0.18 0.19 0.22 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.08"/>
      <geometry><cylinder radius="0.03" length="0.16"/></geometry>
      <material name="graphite"/>
    </visual>
  </link>

  <joint name="pan" type="revolute">
    <parent link="base_link"/>
    <child link="yoke"/>
    <origin xyz="0 0 0.16"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.6" upper="2.6" velocity="4" effort="1"/>
  </joint>

  <link name="yoke">
    <visual>
      <origin xyz="0 0 0.025"/>
      <geometry><box size="0.03 0.06 0.05"/></geometry>
      <material name="accent"/>
    </visual>
  </link>

  <joint name="tilt" type="revolute">
    <parent link="yoke"/>
    <child link="head"/>
    <origin xyz="0 0 0.04"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.4" upper="1.4" velocity="4" effort="1"/>
  </joint>

  <link name="head">
    <visual>
      <origin xyz="0.015 0 0"/>
      <geometry><box size="0.05 0.04 0.03"/></geometry>
      <material name="graphite"/>
    </visual>
  </link>

  <!-- z points out of the head's face. -->
  <joint name="face_joint" type="fixed">
    <parent link="head"/>
    <child link="face"/>
    <origin xyz="0.04 0 0" rpy="-1.5707963268 0 -1.5707963268"/>
  </joint>

  <link name="face"/>
</robot>
