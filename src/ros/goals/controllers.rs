//! `FollowJointTrajectory` and `GripperCommand`, answered as ros2_control's controllers answer them.

use futures::FutureExt;
use r2r::builtin_interfaces::msg::{Duration as Span, Time as Stamp};
use r2r::control_msgs::action::{FollowJointTrajectory as Follow, GripperCommand};
use r2r::control_msgs::msg::JointTolerance;
use r2r::std_msgs::msg::Header;
use r2r::trajectory_msgs::msg::JointTrajectoryPoint;

use super::arm::{joint_name, joint_names, measured};
use crate::arm::check_count;
use crate::config::Config;
use crate::model::{
    ArmLimits, ArmMotion, Call, Code, GripperJoint, JointTrajectory, Joints, Outcome, Refusal, Tolerance, Tolerances,
    Waypoint, rounded,
};
use crate::ros::goal_server::{Served, Work};
use crate::ros::{Adapter, seconds_of, sendable};
use crate::rules::GripWatch;

/// A trajectory of so many points is not copied or logged unless the robot may move.
const LONG: usize = 1000;

/// The error codes of `FollowJointTrajectory`'s result.
#[derive(Clone, Copy)]
enum ErrorCode {
    Successful = 0,
    InvalidGoal = -1,
    InvalidJoints = -2,
    OldHeaderTimestamp = -3,
    PathToleranceViolated = -4,
    GoalToleranceViolated = -5,
}

impl Served for Follow::Action {
    const NAME: &'static str = "arm_controller/follow_joint_trajectory";

    fn name(config: &Config) -> String {
        config.arm_input(Self::NAME)
    }

    fn begin(adapter: &Adapter, call: Call, goal: Follow::Goal) -> Work<Self> {
        let is_long = (LONG..=Waypoint::MAX_LEN).contains(&goal.trajectory.points.len());
        let permitted = if is_long { adapter.robot().check_call(&call) } else { Ok(()) };
        let trajectory =
            permitted.map_err(|refusal| (ErrorCode::InvalidGoal, refusal)).and_then(|()| trajectory_of(adapter, &goal));
        drop(goal);
        if is_long {
            return_free_memory();
        }
        let performed = match trajectory {
            Ok(trajectory) => adapter.robot().perform(call.clone(), trajectory.into()),
            Err((error_code, refusal)) => {
                let outcome = Outcome::from(adapter.robot().reject(&call, Self::NAME, refusal));
                return std::future::ready((outcome.code(), follow_result(error_code, &outcome))).boxed();
            }
        };
        Box::pin(performed.map(move |outcome| {
            let error_code = match outcome.code() {
                None => ErrorCode::Successful,
                Some(Code::Cancelled) if call.is_cancelled() => ErrorCode::Successful,
                Some(Code::MissingParameter | Code::UnknownParameter) => ErrorCode::InvalidJoints,
                Some(Code::Stuck) if rounded(call.progress(), 9) < 1.0 => ErrorCode::PathToleranceViolated,
                Some(Code::Stuck) => ErrorCode::GoalToleranceViolated,
                Some(_) => ErrorCode::InvalidGoal,
            };
            (outcome.code(), follow_result(error_code, &outcome))
        }))
    }

    fn result(_: &Adapter, _: &str, outcome: &Outcome) -> Follow::Result {
        follow_result(outcome.code().map_or(ErrorCode::Successful, |_| ErrorCode::InvalidGoal), outcome)
    }

    fn feedback(adapter: &Adapter, _: &Call) -> Follow::Feedback {
        let state = adapter.robot().state().arm.unwrap_or_default();
        // Until the first step, the arm is wanted where it is.
        let (seconds, positions, velocities) = state.wanted.map_or((0.0, state.joints, state.velocities), |wanted| {
            (wanted.seconds, wanted.positions, wanted.velocities.unwrap_or_default())
        });
        let point = |positions: Joints, velocities: Joints| JointTrajectoryPoint {
            positions: positions.into(),
            velocities: velocities.into(),
            time_from_start: Span { sec: seconds as i32, nanosec: (seconds.fract() * 1e9) as u32 },
            ..Default::default()
        };
        let behind = |wanted: Joints, actual| wanted.zip_with(actual, |wanted, actual| wanted - actual);
        Follow::Feedback {
            header: Header { stamp: adapter.stamp(), ..Header::default() },
            joint_names: joint_names(adapter),
            desired: point(positions, velocities),
            actual: point(state.joints, state.velocities),
            error: point(behind(positions, &state.joints), behind(velocities, &state.velocities)),
            ..Default::default()
        }
    }
}

/// Returns free pages to the system. A long trajectory comes as many small pieces, whose pages glibc would keep.
#[allow(unsafe_code)]
fn return_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: this is glibc's own declaration, and the call touches only memory that is free.
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}

fn follow_result(error_code: ErrorCode, outcome: &Outcome) -> Follow::Result {
    let error_string = outcome.result.as_ref().err().map(|refusal| format!("{}: {}", refusal.code, refusal.message));
    Follow::Result { error_code: error_code as i32, error_string: sendable(&error_string.unwrap_or_default()) }
}

fn trajectory_of(adapter: &Adapter, goal: &Follow::Goal) -> Result<JointTrajectory, (ErrorCode, Refusal)> {
    let r2r::trajectory_msgs::msg::JointTrajectory { header, joint_names, points } = &goal.trajectory;
    if !goal.multi_dof_trajectory.points.is_empty() {
        let message = "This arm has no multi-DOF joints. Leave multi_dof_trajectory empty.";
        return Err((ErrorCode::InvalidGoal, Refusal::new(Code::UnknownParameter, message)));
    }
    check_count(points.len()).map_err(|refusal| (ErrorCode::InvalidGoal, refusal))?;
    let span = |span: &Span| f64::from(span.sec) + f64::from(span.nanosec) / 1e9;
    let delay =
        if header.stamp == Stamp::default() { 0.0 } else { seconds_of(&header.stamp) - seconds_of(&adapter.stamp()) };
    let ends_in = delay + points.last().map_or(0.0, |last| span(&last.time_from_start));
    if delay < 0.0 && ends_in < 0.0 {
        let message = format!(
            "By its stamp the trajectory ended {} s ago. Send it with a zero stamp, or check the clocks.",
            rounded(-ends_in, 3)
        );
        return Err((ErrorCode::OldHeaderTimestamp, Refusal::new(Code::OutOfRange, message)));
    }
    // One that is late is played whole, because to join it on its way would skip a part of the path.
    let waypoint = |point: &JointTrajectoryPoint| {
        let seconds = span(&point.time_from_start);
        // To meet its start's acceleration, an arm that should be waiting would swing.
        let accelerations = if delay > 0.0 && seconds == 0.0 { &[][..] } else { &point.accelerations };
        Waypoint::new(delay.max(0.0) + seconds, &point.positions, &point.velocities, accelerations)
    };
    let tolerances = |given: &[JointTolerance]| {
        let tolerance = |given: &JointTolerance| Tolerance {
            joint: joint_name(adapter, &given.name),
            position: given.position,
            velocity: given.velocity,
        };
        given.iter().take(Joints::MAX_LEN + 1).map(tolerance).collect()
    };
    Ok(JointTrajectory {
        names: joint_names.iter().take(Joints::MAX_LEN + 1).map(|name| joint_name(adapter, name)).collect(),
        points: points.iter().map(waypoint).collect(),
        tolerances: Tolerances {
            path: tolerances(&goal.path_tolerance),
            goal: tolerances(&goal.goal_tolerance),
            goal_seconds: span(&goal.goal_time_tolerance),
        },
    })
}

/// The gripper's joint, in the unit that `joint_states` has it.
pub fn jaw_of(adapter: &Adapter) -> GripperJoint {
    let none = || GripperJoint { name: String::new(), shut: 0.0, open: 1.0 };
    adapter
        .robot()
        .limits()
        .arm
        .as_ref()
        .map(ArmLimits::gripper_joint)
        .filter(|it| it.shut != it.open)
        .unwrap_or_else(none)
}

impl Served for GripperCommand::Action {
    const NAME: &'static str = "gripper_controller/gripper_cmd";

    fn name(config: &Config) -> String {
        config.arm_input(Self::NAME)
    }

    fn begin(adapter: &Adapter, call: Call, goal: GripperCommand::Goal) -> Work<Self> {
        let opening = jaw_of(adapter).opening(goal.command.position);
        let motion = if opening == 0.0 { ArmMotion::Close } else { ArmMotion::Open { opening } };
        let (adapter, performed) = (adapter.clone(), adapter.robot().perform(call, motion.into()));
        Box::pin(performed.map(move |outcome| {
            let mut result = Self::result(&adapter, Self::NAME, &outcome);
            match &outcome.result {
                // To stall on an object is a grasp, which MoveIt takes for one only if the goal succeeds.
                Ok(_) if jaw_of(&adapter).opening(result.position) > opening + GripWatch::NEAR_ENOUGH => {
                    (result.stalled, result.reached_goal) = (true, false);
                }
                Ok(_) => {}
                // This result has no place for a reason.
                Err(refusal) => tracing::warn!("{} ended as {}: {refusal}", Self::NAME, refusal.code),
            }
            (outcome.code(), result)
        }))
    }

    fn result(adapter: &Adapter, _: &str, outcome: &Outcome) -> GripperCommand::Result {
        GripperCommand::Result {
            position: jaw_of(adapter).position(measured(adapter, outcome).unwrap_or_default().opening),
            effort: 0.0,
            stalled: outcome.code() == Some(Code::Stuck),
            reached_goal: outcome.result.is_ok(),
        }
    }

    fn feedback(adapter: &Adapter, _: &Call) -> GripperCommand::Feedback {
        let opening = adapter.robot().state().arm.unwrap_or_default().opening;
        GripperCommand::Feedback { position: jaw_of(adapter).position(opening), ..Default::default() }
    }
}
