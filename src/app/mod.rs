//! The programs that the commands run, put together from the parts above.

mod assembly;
mod calibrate;
mod cameras;
mod console_link;
mod demo;
mod desk;
mod doctor;
mod guard;
mod hardware;
mod log;
mod moveit;
mod openclaw;
mod proxy;
mod rehearsal;
mod replay;
#[cfg_attr(not(feature = "ros"), path = "no_ros.rs")]
mod ros;
mod ros_arguments;
mod serve;
mod serve_options;
mod serverless;
mod service;
mod sim;
mod stop;
mod stop_socket;

pub use assembly::{Assembly, assemble, assemble_with};
pub use calibrate::{
    ArmTask, DeskTask, Target, calibrate_arm, calibrate_camera, calibrate_car, calibrate_desk, print_marker,
    print_sheet,
};
pub use console_link::console_link;
pub use demo::demo;
pub use doctor::doctor;
pub use guard::guard;
pub use log::{LogFilter, LogOptions, show_log};
pub use moveit::write_moveit;
pub use openclaw::{OpenClawOptions, install_in_openclaw};
pub use proxy::proxy;
pub use replay::{ReplayOptions, replay};
pub use serve::{Server, serve};
pub use serve_options::ServeOptions;
pub use service::brake;
pub use sim::sim;
pub use stop::{release, stop, stop_any};
