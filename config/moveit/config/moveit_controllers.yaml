# Written by `reins moveit` from a reins config. Write it again when the config changes.
moveit_controller_manager: moveit_simple_controller_manager/MoveItSimpleControllerManager
trajectory_execution:
  execution_duration_monitoring: false
moveit_simple_controller_manager:
  controller_names:
  - arm_controller
  - gripper_controller
  arm_controller:
    type: FollowJointTrajectory
    action_ns: follow_joint_trajectory
    default: true
    joints:
    - shoulder_pan
    - shoulder_lift
    - elbow_flex
    - wrist_flex
    - wrist_roll
  gripper_controller:
    type: GripperCommand
    action_ns: gripper_cmd
    default: true
    joints:
    - gripper
