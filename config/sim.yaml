# The built-in simulator: an SO-101 arm and a PiCar-X. docs/reference/config.md lists every key.
arm:
  driver: sim
base:
  driver: sim
