//! An arm's `joint_states`, and the goals and results of its two controllers.

use std::time::Duration;

use r2r::builtin_interfaces::msg::Duration as Span;
use r2r::control_msgs::action::{FollowJointTrajectory, GripperCommand};
use r2r::sensor_msgs::msg::JointState;
use r2r::trajectory_msgs::msg::{JointTrajectory, JointTrajectoryPoint};

use super::controller::{Codec, Remote};
use super::{LATEST, listen, nanoseconds};
use crate::config::ArmConfig;
use crate::drivers::ArmDevice;
use crate::drivers::ros::{GoalStatus, Gripper, JointFeed, Names, RosArm, Shared};
use crate::model::{Waypoint, shortened};
use crate::ros::Node;
use crate::ros::action::{Ending, Finished};

/// The depth of the queue, so that a fast publisher's messages do not push out a slow one's.
const JOINT_STATES_KEPT: usize = 32;
const MAX_QUOTE: usize = 200;

pub fn connect(node: &mut Node, config: &ArmConfig, names: &Names) -> r2r::Result<Box<dyn ArmDevice>> {
    let (ros, limits) = (&config.ros, config.limits());
    let feed = Shared::new(JointFeed::new(&names.topic(&ros.joint_states), ros, &limits).into());
    let filled = feed.clone();
    listen(node, &ros.joint_states, LATEST.keep_last(JOINT_STATES_KEPT), move |now, state: JointState| {
        filled.lock().on_message(now, nanoseconds(&state.header), &state.name, &state.position);
    })?;
    let joints = limits.joints.iter().map(|joint| ros.name_of(&joint.name)).collect();
    let controller = Remote::new(node, &ros.trajectory_action, names, Trajectories { joints })?;
    let grips = Grips { max_effort: ros.gripper_effort };
    let gripper = ros.gripper_action.as_ref().map(|action| Remote::new(node, action, names, grips)).transpose()?;
    let gripper = gripper.map(|controller| Gripper::new(Box::new(controller), ros));
    Ok(Box::new(RosArm::new(feed, Box::new(controller), gripper, limits)))
}

struct Trajectories {
    joints: Vec<String>,
}

impl Codec for Trajectories {
    type Action = FollowJointTrajectory::Action;
    type Goal = Vec<Waypoint>;

    /// The goal for these waypoints. Its stamp is zero, which means now on any clock.
    fn message(&self, waypoints: Vec<Waypoint>) -> FollowJointTrajectory::Goal {
        let points = waypoints.iter().map(point).collect();
        let trajectory = JointTrajectory { joint_names: self.joints.clone(), points, ..Default::default() };
        FollowJointTrajectory::Goal { trajectory, ..Default::default() }
    }

    fn status((ending, result): Finished<Self::Action>) -> GoalStatus {
        let (code, reason) = (result.error_code, shortened(&result.error_string, MAX_QUOTE));
        match ending {
            Ending::Succeeded if code == 0 => GoalStatus::Reached,
            Ending::Canceled => GoalStatus::Failed("cancelled the goal, or took another in its place".to_owned()),
            _ => GoalStatus::Failed(format!("gave up the goal with code {code}, saying {reason:?}")),
        }
    }
}

fn point(waypoint: &Waypoint) -> JointTrajectoryPoint {
    let span = Duration::from_secs_f64(waypoint.seconds);
    JointTrajectoryPoint {
        positions: waypoint.positions.to_vec(),
        velocities: waypoint.velocities.map(|velocities| velocities.to_vec()).unwrap_or_default(),
        time_from_start: Span { sec: span.as_secs() as i32, nanosec: span.subsec_nanos() },
        ..Default::default()
    }
}

struct Grips {
    max_effort: f64,
}

impl Codec for Grips {
    type Action = GripperCommand::Action;
    type Goal = f64;

    fn message(&self, position: f64) -> GripperCommand::Goal {
        let command = r2r::control_msgs::msg::GripperCommand { position, max_effort: self.max_effort };
        GripperCommand::Goal { command }
    }

    fn status((ending, result): Finished<Self::Action>) -> GoalStatus {
        match ending {
            Ending::Canceled => GoalStatus::Failed("cancelled the goal".to_owned()),
            // ros2_control aborts at a stall, unless `allow_stalling` is set.
            _ if result.stalled => GoalStatus::Stalled,
            Ending::Succeeded => GoalStatus::Reached,
            Ending::Aborted => GoalStatus::Failed("gave up the goal".to_owned()),
        }
    }
}
