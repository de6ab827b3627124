# An SO-101 follower arm on USB. docs/tutorials/so101.md leads to a first grasp.
arm:
  driver: feetech
  # Needed only when there are several USB serial ports, or several LeRobot calibrations to rule out.
  # port: /dev/ttyACM0
  # calibration: ~/.cache/huggingface/lerobot/calibration/robots/so_follower/my_arm.json
# `reins calibrate desk` finds a USB camera by itself. To choose one, or to add others, see docs/how-to/vision.md.
# cameras:
#   table: { backend: v4l2, device: /dev/video0, fixed_to: arm_base }
