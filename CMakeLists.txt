cmake_minimum_required(VERSION 3.20)
project(reins)

option(REINS_INTERFACES_ONLY "Build the interfaces alone, for a machine that only talks to reins" OFF)
set(REINS_PROFILE release CACHE STRING "The Cargo profile: release, or quick for a shorter build")

# r2r's build script panics on a distro that it does not know, after minutes of compiling.
set(distros humble iron jazzy lyrical rolling)
if(NOT REINS_INTERFACES_ONLY AND NOT "$ENV{ROS_DISTRO}" IN_LIST distros)
  list(JOIN distros ", " distros)
  message(FATAL_ERROR "reins builds on these ROS distros: ${distros}. ROS_DISTRO is '$ENV{ROS_DISTRO}'. "
                      "Source one of those, or pass -DREINS_INTERFACES_ONLY=ON for the interfaces alone.")
endif()

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} action/*.action msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs)

# Some generators export NumPy's include folder. CMake refuses that when it lies in the checkout, as in .reins/.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()

# This comes last: r2r makes its Rust types from interfaces that are already installed.
if(NOT REINS_INTERFACES_ONLY)
  include(cmake/node.cmake)
endif()
