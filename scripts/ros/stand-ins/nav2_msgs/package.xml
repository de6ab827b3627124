<?xml version="1.0"?>
<package format="3">
  <name>nav2_msgs</name>
  <version>0.0.0</version>
  <description>A stand-in with the one type of nav2_msgs that reins uses.</description>
  <maintainer email="maintainers@example.org">reins maintainers</maintainer>
  <license>Apache-2.0</license>
  <depend>builtin_interfaces</depend>
  <depend>geometry_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
