# Builds and installs the Rust programs, as the last step of the install.

set(rust_cure "Get a current Rust from https://rustup.rs (or run `rustup update stable`), then build again.")
file(STRINGS Cargo.toml rust_needed REGEX "^rust-version")
string(REGEX MATCH "[0-9.]+" rust_needed "${rust_needed}")
find_program(CARGO cargo HINTS ENV CARGO_HOME $ENV{HOME}/.cargo PATH_SUFFIXES bin)
execute_process(COMMAND ${CARGO} --version OUTPUT_VARIABLE rust_found ERROR_QUIET)
string(REGEX MATCH "[0-9.]+" rust_found "${rust_found}")
if(NOT rust_found OR rust_found VERSION_LESS rust_needed)
  set(found "no working cargo")
  if(rust_found)
    set(found "${rust_found} at ${CARGO}")
  endif()
  unset(CARGO CACHE) # Look again after the cure.
  message(FATAL_ERROR "reins needs Rust ${rust_needed} or newer, and found ${found}. ${rust_cure}")
endif()

# r2r passes over a missing interface package in silence, which would end in hundreds of compile errors.
set(interface_packages ${${PROJECT_NAME}_BUILD_DEPENDS})
list(FILTER interface_packages INCLUDE REGEX "_(msgs|srvs|interfaces)$")
foreach(package IN LISTS interface_packages)
  ament_index_has_resource(installed rosidl_interfaces ${package})
  if(NOT installed)
    string(REPLACE "_" "-" apt_name "ros-$ENV{ROS_DISTRO}-${package}")
    message(FATAL_ERROR "reins needs the ROS package ${package}. Install it (`sudo apt install ${apt_name}`), "
                        "or use scripts/run, which builds a stand-in.")
  endif()
endforeach()

set(cargo_dir ${PROJECT_BINARY_DIR}/cargo)
if(NOT "$ENV{CARGO_TARGET_DIR}" STREQUAL "")
  get_filename_component(cargo_dir "$ENV{CARGO_TARGET_DIR}" ABSOLUTE BASE_DIR ${PROJECT_SOURCE_DIR})
endif()

# Sets `result` to the words as a search path without repeats, quoted for a shell.
function(shell_path result)
  string(REPLACE ":" ";" folders "${ARGN}")
  list(REMOVE_ITEM folders "")
  list(REMOVE_DUPLICATES folders)
  list(JOIN folders ":" path)
  string(REPLACE "'" "'\\''" path "${path}")
  set(${result} "'${path}'" PARENT_SCOPE)
endfunction()

shell_path(sh_prefix ${CMAKE_INSTALL_PREFIX})
shell_path(sh_prefixes ${CMAKE_INSTALL_PREFIX} "$ENV{AMENT_PREFIX_PATH}")
shell_path(sh_libraries ${CMAKE_INSTALL_PREFIX}/lib "$ENV{LD_LIBRARY_PATH}")
shell_path(sh_cargo ${CARGO})
shell_path(sh_cargo_dir ${cargo_dir})
set(ros_distro $ENV{ROS_DISTRO})
string(REPLACE ":" ";" prefixes "${CMAKE_INSTALL_PREFIX}:$ENV{AMENT_PREFIX_PATH}")

set(programs reins reins-agent)
foreach(program IN LISTS programs)
  configure_file(cmake/launcher.in launchers/${program} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/launchers/${program} DESTINATION bin)
endforeach()

foreach(folder config launch openclaw skills)
  if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/${folder})
    install(DIRECTORY ${folder} DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
  endif()
endforeach()

configure_file(cmake/cargo-with-ros.in cargo-with-ros @ONLY)
configure_file(cmake/install_node.cmake.in install_node.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install_node.cmake)
