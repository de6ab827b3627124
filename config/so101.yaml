# An SO-101 follower arm on USB. docs/so101.md leads to the first move.
arm:
  driver: feetech
  # Needed only when there are several USB serial ports, or several LeRobot calibrations to rule out.
  # port: /dev/ttyACM0
  # calibration: ~/.cache/huggingface/lerobot/calibration/robots/so_follower/my_arm.json
