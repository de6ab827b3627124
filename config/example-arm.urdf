<?xml version="1.0"?>
<!-- A made-up arm of six joints with two sliding fingers, to try arm.urdf on. -->
<robot name="example_arm">
  <link name="base_link">
    <collision><origin xyz="0 0 0.03"/><geometry><cylinder radius="0.06" length="0.06"/></geometry></collision>
  </link>
  <link name="turret">
    <collision><origin xyz="0 0 0.045"/><geometry><cylinder radius="0.035" length="0.09"/></geometry></collision>
  </link>
  <link name="upper_arm">
    <collision><origin xyz="0 0 0.12"/><geometry><box size="0.04 0.05 0.24"/></geometry></collision>
  </link>
  <link name="forearm">
    <collision><origin rpy="1.570796 0 0"/><geometry><cylinder radius="0.03" length="0.06"/></geometry></collision>
    <collision><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.02" length="0.1"/></geometry></collision>
  </link>
  <link name="wrist_tube">
    <collision><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.018" length="0.1"/></geometry></collision>
  </link>
  <link name="wrist">
    <collision><geometry><sphere radius="0.025"/></geometry></collision>
  </link>
  <link name="hand">
    <collision><origin xyz="0 0 0.015"/><geometry><box size="0.03 0.09 0.03"/></geometry></collision>
  </link>
  <link name="left_finger">
    <collision><origin xyz="0 0.004 0.025"/><geometry><box size="0.016 0.008 0.05"/></geometry></collision>
  </link>
  <link name="right_finger">
    <collision><origin xyz="0 -0.004 0.025"/><geometry><box size="0.016 0.008 0.05"/></geometry></collision>
  </link>
  <link name="tcp"/>

  <joint name="waist" type="revolute">
    <parent link="base_link"/><child link="turret"/><origin xyz="0 0 0.06"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="10" velocity="2"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.09"/><axis xyz="0 1 0"/>
    <limit lower="-1.9" upper="1.9" effort="10" velocity="2"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 0.24"/><axis xyz="0 1 0"/>
    <limit lower="-2.7" upper="2.7" effort="10" velocity="2"/>
  </joint>
  <joint name="forearm_roll" type="revolute">
    <parent link="forearm"/><child link="wrist_tube"/><origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" effort="3" velocity="3"/>
  </joint>
  <joint name="wrist_pitch" type="revolute">
    <parent link="wrist_tube"/><child link="wrist"/><origin xyz="0 0 0.12"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="3" velocity="3"/>
  </joint>
  <joint name="wrist_roll" type="continuous">
    <parent link="wrist"/><child link="hand"/><origin xyz="0 0 0.04"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="left_finger_joint" type="prismatic">
    <parent link="hand"/><child link="left_finger"/><origin xyz="0 0 0.03"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.035" effort="20" velocity="0.1"/>
  </joint>
  <joint name="right_finger_joint" type="prismatic">
    <parent link="hand"/><child link="right_finger"/><origin xyz="0 0 0.03"/><axis xyz="0 1 0"/>
    <limit lower="-0.035" upper="0" effort="20" velocity="0.1"/>
    <mimic joint="left_finger_joint" multiplier="-1"/>
  </joint>
  <!-- The tip. Its z axis points out of the fingers. -->
  <joint name="tcp_joint" type="fixed">
    <parent link="hand"/><child link="tcp"/><origin xyz="0 0 0.073"/>
  </joint>
</robot>
