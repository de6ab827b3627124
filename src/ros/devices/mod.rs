//! The wires of a robot that another ROS stack moves. What travels on them is decided in `drivers::ros`.

mod arm;
mod base;
mod codecs;
mod controller;
mod gripper;
mod warnings;

use r2r::std_msgs::msg::Header;
use r2r::{QosProfile, WrappedTypesupport};
use warnings::Warnings;

use super::{Node, names_of};
use crate::config::{ArmDriver, BaseDriver, Config};
use crate::drivers::ros::{RosDevices, Wiring};
use crate::model::Time;

/// The QoS that keeps only the newest message. Best effort hears every publisher, reliable or not.
const LATEST: QosProfile = QosProfile::sensor_data().keep_last(1);

/// Makes each device whose driver is `ros`. It waits for nothing: the robot's stack may come up later.
pub fn connect(node: &mut Node, config: &Config) -> anyhow::Result<RosDevices> {
    if !config.has_ros_driver() {
        return Ok(RosDevices::default());
    }
    let names = names_of(&node.ros)?;
    node.add(Warnings::new(Wiring::new(config, &names).map_err(anyhow::Error::msg)?));
    let arm = (config.arm_driver() == ArmDriver::Ros).then(|| arm::connect(node, &config.arm, &names));
    let base = (config.base_driver() == BaseDriver::Ros).then(|| base::connect(node, &config.base, &names));
    Ok(RosDevices { arm: arm.transpose()?, base: base.transpose()? })
}

/// Subscribes to a topic. `on_message` gets each message with the time of its arrival.
fn listen<Message: WrappedTypesupport + Send + 'static>(
    node: &mut Node,
    topic: &str,
    qos: QosProfile,
    on_message: impl FnMut(Time, Message) + Send + 'static,
) -> r2r::Result<()> {
    let messages = node.ros.subscribe::<Message>(topic, qos)?;
    node.listen(messages, on_message);
    Ok(())
}

fn nanoseconds(header: &Header) -> i64 {
    i64::from(header.stamp.sec) * 1_000_000_000 + i64::from(header.stamp.nanosec)
}
