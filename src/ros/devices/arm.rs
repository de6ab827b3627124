//! An arm's `joint_states`, and its controllers.

use r2r::sensor_msgs::msg::JointState;

use super::codecs::Trajectories;
use super::controller::Remote;
use super::{LATEST, gripper, listen, nanoseconds};
use crate::config::ArmConfig;
use crate::drivers::ArmDevice;
use crate::drivers::ros::{JointFeed, Names, RosArm, Shared};
use crate::ros::Node;

/// The depth of the queue, so that a fast publisher's messages do not push out a slow one's.
const JOINT_STATES_KEPT: usize = 32;

pub fn connect(node: &mut Node, config: &ArmConfig, names: &Names) -> r2r::Result<Box<dyn ArmDevice>> {
    let (ros, limits, waker) = (&config.ros, config.limits(), node.waker());
    let feed = Shared::new(JointFeed::new(&names.topic(&ros.joint_states), &limits).into());
    let filled = feed.clone();
    listen(node, &ros.joint_states, LATEST.keep_last(JOINT_STATES_KEPT), move |now, state: JointState| {
        filled.lock().on_message(now, nanoseconds(&state.header), &state.name, &state.position);
    })?;
    let joints = limits.joints.iter().map(|joint| joint.ros_name.clone()).collect();
    let codec = Trajectories { joints, jaw: limits.gripper_joint().name };
    let controller = Remote::new(&mut node.ros, waker, &ros.trajectory_action, codec)?;
    let gripper =
        limits.build.gripper.then(|| gripper::connect(node, ros, limits.gripper_joint(), names)).transpose()?;
    Ok(Box::new(RosArm::new(feed, Box::new(controller), gripper, limits)))
}
