# An SO-101 and a PiCar-X on one Raspberry Pi. See docs/tutorials/so101.md and docs/tutorials/picarx.md.
arm:
  driver: feetech
base:
  driver: robot_hat
cameras:
  head:
    backend: rpicam
    fixed_to: head
