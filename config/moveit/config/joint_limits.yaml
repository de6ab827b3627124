# Written by `reins moveit` from a reins config. Write it again when the config changes.
default_velocity_scaling_factor: 0.5
default_acceleration_scaling_factor: 1.0
joint_limits:
  shoulder_pan:
    has_velocity_limits: true
    max_velocity: 0.9425
    has_acceleration_limits: true
    max_acceleration: 2.0944
  shoulder_lift:
    has_velocity_limits: true
    max_velocity: 0.9425
    has_acceleration_limits: true
    max_acceleration: 2.0944
  elbow_flex:
    has_velocity_limits: true
    max_velocity: 0.9425
    has_acceleration_limits: true
    max_acceleration: 2.0944
  wrist_flex:
    has_velocity_limits: true
    max_velocity: 0.9425
    has_acceleration_limits: true
    max_acceleration: 2.0944
  wrist_roll:
    has_velocity_limits: true
    max_velocity: 0.9425
    has_acceleration_limits: true
    max_acceleration: 2.0944
  gripper:
    has_velocity_limits: true
    max_velocity: 0.9425
    has_acceleration_limits: true
    max_acceleration: 2.0944
