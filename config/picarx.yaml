# A PiCar-X with a Robot HAT v4, run on its own Raspberry Pi. docs/picarx.md leads to the first move.
base:
  driver: robot_hat
  # For a car with no pan and tilt servos:
  # head: false
