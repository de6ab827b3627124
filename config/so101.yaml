# An SO-101 follower arm on USB. docs/so101.md leads to the first move.
arm:
  driver: feetech
  # Needed only when there are several USB serial ports, or several LeRobot calibrations to rule out.
  # port: /dev/ttyACM0
  # calibration: ~/.cache/huggingface/lerobot/calibration/robots/so_follower/my_arm.json
# A USB camera on a stand lets the arm grasp marked blocks. See docs/vision.md.
# cameras:
#   table: { backend: v4l2, device: /dev/video0, fixed_to: arm_base }
