# Written by `reins moveit` from a reins config. Write it again when the config changes.
arm:
  kinematics_solver: kdl_kinematics_plugin/KDLKinematicsPlugin
  kinematics_solver_timeout: 0.05
  position_only_ik: true
