<?xml version="1.0"?>
<robot name="so101">
  <link name="base_link">
    <visual><origin xyz="0.013 0.0015 0.0515" rpy="0 0 0"/><geometry><box size="0.081 0.048 0.032"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="0.013 0.0015 0.0515" rpy="0 0 0"/><geometry><box size="0.081 0.048 0.032"/></geometry></collision>
    <visual><origin xyz="0.02125 0 0.03375" rpy="0 0 0"/><geometry><box size="0.0875 0.111 0.0725"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="0.02125 0 0.03375" rpy="0 0 0"/><geometry><box size="0.0875 0.111 0.0725"/></geometry></collision>
    <visual><origin xyz="0.0265 0 0.044" rpy="0 0 0"/><geometry><box size="0.046 0.025 0.04"/></geometry><material name="dark"><color rgba="0.15 0.15 0.17 1"/></material></visual>
    <collision><origin xyz="0.0265 0 0.044" rpy="0 0 0"/><geometry><box size="0.046 0.025 0.04"/></geometry></collision>
    <visual><origin xyz="-0.027 -0.00025 0.04725" rpy="0 0 0"/><geometry><box size="0.008 0.0515 0.0425"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.027 -0.00025 0.04725" rpy="0 0 0"/><geometry><box size="0.008 0.0515 0.0425"/></geometry></collision>
  </link>
  <link name="shoulder_link">
    <visual><origin xyz="-0.03025 0 -0.04175" rpy="0 0 0"/><geometry><box size="0.0255 0.04 0.0455"/></geometry><material name="dark"><color rgba="0.15 0.15 0.17 1"/></material></visual>
    <collision><origin xyz="-0.03025 0 -0.04175" rpy="0 0 0"/><geometry><box size="0.0255 0.04 0.0455"/></geometry></collision>
    <visual><origin xyz="-0.03175 0.00125 -0.024" rpy="0 0 0"/><geometry><box size="0.0385 0.0555 0.028"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.03175 0.00125 -0.024" rpy="0 0 0"/><geometry><box size="0.0385 0.0555 0.028"/></geometry></collision>
    <visual><origin xyz="-0.01775 0.00025 0.00425" rpy="0 0 0"/><geometry><box size="0.0605 0.0465 0.0845"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.01775 0.00025 0.00425" rpy="0 0 0"/><geometry><box size="0.0605 0.0465 0.0845"/></geometry></collision>
  </link>
  <link name="upper_arm_link">
    <visual><origin xyz="-0.1125 -0.0155 0.0185" rpy="0 0 0"/><geometry><box size="0.025 0.046 0.04"/></geometry><material name="dark"><color rgba="0.15 0.15 0.17 1"/></material></visual>
    <collision><origin xyz="-0.1125 -0.0155 0.0185" rpy="0 0 0"/><geometry><box size="0.025 0.046 0.04"/></geometry></collision>
    <visual><origin xyz="-0.05925 -0.00025 0.02025" rpy="0 0 0"/><geometry><box size="0.1425 0.0245 0.0675"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.05925 -0.00025 0.02025" rpy="0 0 0"/><geometry><box size="0.1425 0.0245 0.0675"/></geometry></collision>
  </link>
  <link name="lower_arm_link">
    <visual><origin xyz="-0.0535 0 0.02025" rpy="0 0 0"/><geometry><box size="0.131 0.024 0.0645"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.0535 0 0.02025" rpy="0 0 0"/><geometry><box size="0.131 0.024 0.0645"/></geometry></collision>
    <visual><origin xyz="-0.10475 0.0035 0.02" rpy="0 0 0"/><geometry><box size="0.0285 0.037 0.057"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.10475 0.0035 0.02" rpy="0 0 0"/><geometry><box size="0.0285 0.037 0.057"/></geometry></collision>
    <visual><origin xyz="-0.1225 0.00525 0.0185" rpy="0 0 0"/><geometry><box size="0.046 0.0255 0.04"/></geometry><material name="dark"><color rgba="0.15 0.15 0.17 1"/></material></visual>
    <collision><origin xyz="-0.1225 0.00525 0.0185" rpy="0 0 0"/><geometry><box size="0.046 0.0255 0.04"/></geometry></collision>
  </link>
  <link name="wrist_link">
    <visual><origin xyz="0 -0.043 0.0305" rpy="0 0 0"/><geometry><box size="0.025 0.04 0.046"/></geometry><material name="dark"><color rgba="0.15 0.15 0.17 1"/></material></visual>
    <collision><origin xyz="0 -0.043 0.0305" rpy="0 0 0"/><geometry><box size="0.025 0.04 0.046"/></geometry></collision>
    <visual><origin xyz="-0.002 -0.027 0.02225" rpy="0 0 0"/><geometry><box size="0.036 0.078 0.0625"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.002 -0.027 0.02225" rpy="0 0 0"/><geometry><box size="0.036 0.078 0.0625"/></geometry></collision>
  </link>
  <link name="gripper_link">
    <visual><origin xyz="0.00775 0.0005 -0.0235" rpy="0 0 0"/><geometry><box size="0.0455 0.04 0.025"/></geometry><material name="dark"><color rgba="0.15 0.15 0.17 1"/></material></visual>
    <collision><origin xyz="0.00775 0.0005 -0.0235" rpy="0 0 0"/><geometry><box size="0.0455 0.04 0.025"/></geometry></collision>
    <visual><origin xyz="-0.00275 -0.002 -0.022" rpy="0 0 0"/><geometry><box size="0.0655 0.052 0.046"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.00275 -0.002 -0.022" rpy="0 0 0"/><geometry><box size="0.0655 0.052 0.046"/></geometry></collision>
    <visual><origin xyz="-0.00975 -0.00025 -0.0575" rpy="0 0 0"/><geometry><box size="0.0505 0.0395 0.025"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.00975 -0.00025 -0.0575" rpy="0 0 0"/><geometry><box size="0.0505 0.0395 0.025"/></geometry></collision>
    <visual><origin xyz="-0.00975 0 -0.08" rpy="0 0 0"/><geometry><box size="0.0315 0.026 0.02"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.00975 0 -0.08" rpy="0 0 0"/><geometry><box size="0.0315 0.026 0.02"/></geometry></collision>
    <visual><origin xyz="-0.01025 0 -0.09725" rpy="0 0 0"/><geometry><box size="0.0165 0.015 0.0145"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.01025 0 -0.09725" rpy="0 0 0"/><geometry><box size="0.0165 0.015 0.0145"/></geometry></collision>
  </link>
  <link name="gripper_frame_link">
  </link>
  <link name="moving_jaw_so101_v1_link">
    <visual><origin xyz="-0.00075 -0.0125 0.01875" rpy="0 0 0"/><geometry><box size="0.0215 0.045 0.0485"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.00075 -0.0125 0.01875" rpy="0 0 0"/><geometry><box size="0.0215 0.045 0.0485"/></geometry></collision>
    <visual><origin xyz="-0.00275 -0.0485 0.019" rpy="0 0 0"/><geometry><box size="0.0185 0.027 0.033"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.00275 -0.0485 0.019" rpy="0 0 0"/><geometry><box size="0.0185 0.027 0.033"/></geometry></collision>
    <visual><origin xyz="-0.005 -0.072 0.019" rpy="0 0 0"/><geometry><box size="0.015 0.02 0.018"/></geometry><material name="light"><color rgba="0.9 0.88 0.8 1"/></material></visual>
    <collision><origin xyz="-0.005 -0.072 0.019" rpy="0 0 0"/><geometry><box size="0.015 0.02 0.018"/></geometry></collision>
  </link>
  <joint name="shoulder_pan" type="revolute">
    <parent link="base_link"/><child link="shoulder_link"/>
    <origin xyz="0.0388353 0 0.0624" rpy="3.141592654 0 -3.141592654"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.919862" upper="1.919862" velocity="1.047198" effort="1.6"/>
  </joint>
  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder_link"/><child link="upper_arm_link"/>
    <origin xyz="-0.0303992 -0.0182778 -0.0542" rpy="1.570796327 -1.54112573 -3.141592654"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.745329" upper="1.745329" velocity="1.047198" effort="1.6"/>
  </joint>
  <joint name="elbow_flex" type="revolute">
    <parent link="upper_arm_link"/><child link="lower_arm_link"/>
    <origin xyz="-0.11257 -0.028 0" rpy="0 0 1.470439895"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.689478" upper="1.689478" velocity="1.047198" effort="1.6"/>
  </joint>
  <joint name="wrist_flex" type="revolute">
    <parent link="lower_arm_link"/><child link="wrist_link"/>
    <origin xyz="-0.1349 0.0052 0" rpy="0 0 -1.588249619"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.640609" upper="1.658062" velocity="1.047198" effort="1.6"/>
  </joint>
  <joint name="wrist_roll" type="revolute">
    <parent link="wrist_link"/><child link="gripper_link"/>
    <origin xyz="0 -0.0611 0.0181" rpy="1.570796327 0.0486795 3.141592654"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.740166" upper="2.792526" velocity="1.047198" effort="1.6"/>
  </joint>
  <joint name="gripper_frame_joint" type="fixed">
    <parent link="gripper_link"/><child link="gripper_frame_link"/>
    <origin xyz="-0.0079 -0.000218121 -0.0981274" rpy="0 3.141592654 0"/>
  </joint>
  <joint name="gripper" type="revolute">
    <parent link="gripper_link"/><child link="moving_jaw_so101_v1_link"/>
    <origin xyz="0.0202 0.0188 -0.0234" rpy="1.570796327 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.200712" upper="1.745329" velocity="1.047198" effort="1.6"/>
  </joint>
</robot>
