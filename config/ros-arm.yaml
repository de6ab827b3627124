# An SO-101 behind ros2_control. docs/how-to/ros-robots.md shows how to describe any other arm.
arm:
  driver: ros
  ros:
    joint_states: joint_states
    trajectory_action: arm_controller/follow_joint_trajectory
    gripper_action: gripper_controller/gripper_cmd
