mod arm;
mod base;
mod feeds;
mod wiring;

use std::path::Path;

use reins_config::{Config, Override};
use reins_model::Time;

fn config(name: &str, settings: &[&str]) -> Config {
    let overrides: Vec<Override> = settings.iter().map(|setting| setting.parse().unwrap()).collect();
    Config::load(Path::new(name), &overrides).unwrap()
}

/// Two joints, `a` and `b`, of which the stack calls the second `B_joint`, and a gripper from 0.04 m to 0.
fn small_arm() -> Config {
    let joints = "arm.joints=[{name: a, range_deg: [-90, 90]}, {name: b, range_deg: [-90, 90]}]";
    let gripper = ["arm.ros.gripper_shut=0.04", "arm.ros.gripper_open=0"];
    config("ros-arm", &[joints, "arm.home_deg=[0, 0]", "arm.ros.names.b=B_joint", gripper[0], gripper[1]])
}

fn at(milliseconds: u64) -> Time {
    Time::ZERO + std::time::Duration::from_millis(milliseconds)
}

fn names(list: &[&str]) -> Vec<String> {
    list.iter().map(|&name| name.to_owned()).collect()
}
