# Builds a stand-in from its msg/ and action/ folders and the dependencies in its package.xml.
# Type names and fields, in order, are those of the real package: they make up the type hash.
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)

ament_package_xml()
foreach(dependency IN LISTS ${PROJECT_NAME}_BUILD_DEPENDS)
  find_package(${dependency} REQUIRED)
endforeach()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${${PROJECT_NAME}_BUILD_DEPENDS})
ament_package()
