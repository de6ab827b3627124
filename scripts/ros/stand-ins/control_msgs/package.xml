<?xml version="1.0"?>
<package format="3">
  <name>control_msgs</name>
  <version>0.0.0</version>
  <description>A stand-in with the few types of control_msgs that reins uses.</description>
  <maintainer email="maintainers@example.org">reins maintainers</maintainer>
  <license>Apache-2.0</license>
  <depend>builtin_interfaces</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>
  <depend>trajectory_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
