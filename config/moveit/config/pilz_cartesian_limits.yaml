# Written by `reins moveit` from a reins config. Write it again when the config changes.
cartesian_limits:
  max_trans_vel: 0.1
  max_trans_acc: 0.2
  max_trans_dec: -0.2
  max_rot_vel: 0.5
