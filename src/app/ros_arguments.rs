//! What must be known of the process's `--ros-args` before ROS reads them.

pub fn are_given() -> bool {
    std::env::args_os().any(|argument| argument == "--ros-args")
}

pub fn hold_parameters() -> bool {
    let mut from_ros_args = std::env::args_os().skip_while(|argument| argument != "--ros-args");
    from_ros_args.any(|argument| ["-p", "--param", "--params-file"].iter().any(|flag| argument == *flag))
}
