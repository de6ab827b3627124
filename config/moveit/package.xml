<?xml version="1.0"?>
<!-- Written by `reins moveit` from a reins config. Write it again when the config changes. -->
<package format="3">
  <name>so101_moveit_config</name>
  <version>0.1.0</version>
  <description>MoveIt for so101, with every motion sent through reins</description>
  <maintainer email="maintainers@example.org">reins maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>

  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>moveit_configs_utils</exec_depend>
  <exec_depend>moveit_kinematics</exec_depend>
  <exec_depend>moveit_planners_ompl</exec_depend>
  <exec_depend>moveit_ros_move_group</exec_depend>
  <exec_depend>moveit_simple_controller_manager</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
