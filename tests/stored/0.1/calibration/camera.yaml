cameras:
  table:
    backend: v4l2
    fixed_to: arm_base
    camera_info: lens.yaml
    position_m: [0.2013, -0.004, 0.45]
    rpy_deg: [0.35, 88.2, -1.5]
