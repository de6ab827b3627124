# An Ackermann base behind its own ROS stack. It must stop by itself when commands cease.
# Set the figures to your base's: docs/how-to/ros-robots.md explains them.
base:
  driver: ros
  top_speed: 0.5
  wheelbase_m: 0.25
  stop_distance_m: 0.3
  ros:
    command: cmd_vel
    command_type: twist_stamped
    odom: odom
    range: range
    scan: scan
