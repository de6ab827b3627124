//! Robots that another ROS stack moves. This is all of their logic, with no ROS in it: the node
//! fills the feeds, and carries the goals and commands.

mod ahead;
mod arm;
mod base;
mod controller;
mod gripper;
mod joint_feed;
mod names;
mod slice;
mod streaming;
mod survey;
mod tempo;
mod track;
mod wiring;

use std::sync::Arc;

pub use ahead::{RangeFeed, RosRanger, Scan, range_echo};
pub use arm::RosArm;
pub use base::{BaseCommand, BaseFeed, BaseOutput, RosBase};
pub use controller::{ArmGoal, Controller, GoalStatus, JawGoal};
pub use gripper::Gripper;
pub use joint_feed::JointFeed;
pub use names::Names;
pub use survey::{Fit, Survey, controller_of, find_gripper, is_of_gripper};
pub use wiring::{PublisherInfo, Wiring};

use super::{ArmDevice, BaseDevice, RangeSensor};

/// What the node hands to the robot's assembly.
#[derive(Default)]
pub struct RosDevices {
    pub arm: Option<Box<dyn ArmDevice>>,
    pub base: Option<(Box<dyn BaseDevice>, Box<dyn RangeSensor>)>,
}

/// A feed that the node writes and a device reads.
pub type Shared<Feed> = Arc<crate::PriorityMutex<Feed>>;

#[cfg(test)]
mod tests;
