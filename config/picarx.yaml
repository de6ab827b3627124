# A PiCar-X with a Robot HAT v4, run on its own Raspberry Pi. docs/tutorials/picarx.md leads to the first move.
base:
  driver: robot_hat
  # For a car with no pan and tilt servos:
  # head: false
cameras:
  head:
    backend: rpicam
    fixed_to: head
    # For markers: the lens, and the place that `reins calibrate camera` finds. See docs/how-to/vision.md.
    # fov_deg: 53.5
    # position_m: [0.13, 0, 0.11]
