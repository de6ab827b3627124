//! The goals and results of an arm's controllers, as messages.

use std::time::Duration;

use r2r::builtin_interfaces::msg::Duration as Span;
use r2r::control_msgs::action::{FollowJointTrajectory, GripperCommand, ParallelGripperCommand};
use r2r::sensor_msgs::msg::JointState;
use r2r::trajectory_msgs::msg::{JointTrajectory, JointTrajectoryPoint};

use super::controller::Codec;
use crate::drivers::ros::{ArmGoal, GoalStatus, JawGoal};
use crate::model::shortened;
use crate::ros::action::{Ending, Finished};

const MAX_QUOTE: usize = 200;
/// The error codes of a path's tolerance and of a goal's.
const OFF_TRACK: [i32; 2] = [-4, -5];

pub struct Trajectories {
    pub joints: Vec<String>,
    pub jaw: String,
}

impl Codec for Trajectories {
    type Action = FollowJointTrajectory::Action;
    type Goal = ArmGoal;

    fn message(&self, ArmGoal { waypoints, jaw }: ArmGoal) -> FollowJointTrajectory::Goal {
        let points = waypoints.iter().enumerate().map(|(index, waypoint)| {
            let jaw = jaw.map(|[first, others]| if index == 0 && waypoints.len() > 1 { first } else { others });
            let velocities = waypoint.velocities.map(|it| it.iter().copied().chain(jaw.map(|_| 0.0)).collect());
            point(
                waypoint.seconds,
                waypoint.positions.iter().copied().chain(jaw).collect(),
                velocities.unwrap_or_default(),
            )
        });
        trajectory(self.joints.iter().chain(jaw.map(|_| &self.jaw)).cloned().collect(), points.collect())
    }

    fn status((ending, result): Finished<Self::Action>) -> GoalStatus {
        let (code, reason) = (result.error_code, shortened(&result.error_string, MAX_QUOTE));
        let gave_up = format!("gave up the goal with code {code}, saying {reason:?}");
        match ending {
            Ending::Succeeded if code == 0 => GoalStatus::Reached,
            Ending::Canceled => GoalStatus::Failed("cancelled the goal, or took another in its place".to_owned()),
            _ if OFF_TRACK.contains(&code) => GoalStatus::OffTrack(gave_up),
            _ => GoalStatus::Failed(gave_up),
        }
    }
}

/// A goal whose stamp is zero, which means now on any clock.
fn trajectory(joint_names: Vec<String>, points: Vec<JointTrajectoryPoint>) -> FollowJointTrajectory::Goal {
    FollowJointTrajectory::Goal {
        trajectory: JointTrajectory { joint_names, points, ..Default::default() },
        ..Default::default()
    }
}

fn point(seconds: f64, positions: Vec<f64>, velocities: Vec<f64>) -> JointTrajectoryPoint {
    let span = Duration::from_secs_f64(seconds);
    let time_from_start = Span { sec: span.as_secs() as i32, nanosec: span.subsec_nanos() };
    JointTrajectoryPoint { positions, velocities, time_from_start, ..Default::default() }
}

/// A gripper behind a trajectory controller of its own, with its joint's name.
pub struct JawTrajectories(pub String);

impl Codec for JawTrajectories {
    type Action = FollowJointTrajectory::Action;
    type Goal = JawGoal;

    fn message(&self, JawGoal { position, seconds }: JawGoal) -> FollowJointTrajectory::Goal {
        trajectory(vec![self.0.clone()], vec![point(seconds, vec![position], vec![0.0])])
    }

    fn status(finished: Finished<Self::Action>) -> GoalStatus {
        Trajectories::status(finished)
    }
}

pub struct Grips {
    pub max_effort: f64,
}

impl Codec for Grips {
    type Action = GripperCommand::Action;
    type Goal = JawGoal;

    fn message(&self, JawGoal { position, .. }: JawGoal) -> GripperCommand::Goal {
        GripperCommand::Goal {
            command: r2r::control_msgs::msg::GripperCommand { position, max_effort: self.max_effort },
        }
    }

    fn status((ending, result): Finished<Self::Action>) -> GoalStatus {
        grip_status(ending, result.stalled)
    }
}

pub struct ParallelGrips {
    pub joint: String,
    pub max_effort: f64,
}

impl Codec for ParallelGrips {
    type Action = ParallelGripperCommand::Action;
    type Goal = JawGoal;

    fn message(&self, JawGoal { position, .. }: JawGoal) -> ParallelGripperCommand::Goal {
        let effort = Vec::from_iter(Some(self.max_effort).filter(|&effort| effort > 0.0));
        let command =
            JointState { name: vec![self.joint.clone()], position: vec![position], effort, ..Default::default() };
        ParallelGripperCommand::Goal { command }
    }

    fn status((ending, result): Finished<Self::Action>) -> GoalStatus {
        grip_status(ending, result.stalled)
    }
}

fn grip_status(ending: Ending, stalled: bool) -> GoalStatus {
    match ending {
        Ending::Canceled => GoalStatus::Failed("cancelled the goal".to_owned()),
        // ros2_control aborts at a stall, unless `allow_stalling` is set.
        _ if stalled => GoalStatus::Stalled,
        Ending::Succeeded => GoalStatus::Reached,
        Ending::Aborted => GoalStatus::Failed("gave up the goal".to_owned()),
    }
}
