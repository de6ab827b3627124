//! `move_to_pose`, `move_joints` and `grip`.

use r2r::geometry_msgs::msg::{Point as PointMessage, PointStamped};
use r2r::reins::action::{Grip, MoveJoints, MoveToPose};
use r2r::sensor_msgs::msg::JointState;
use r2r::std_msgs::msg::Header;

use super::outcome_message;
use crate::model::{ArmMotion, ArmState, Call, Code, Done, Joints, Motion, Outcome, Point, Refusal, shortened};
use crate::ros::goal_server::{Served, Work, submit};
use crate::ros::{Adapter, sendable};
use crate::tools::MotionRequest;

impl Served for MoveToPose::Action {
    const NAME: &'static str = "move_to_pose";

    fn begin(adapter: &Adapter, call: Call, goal: MoveToPose::Goal) -> Work<Self> {
        let MoveToPose::Goal { target, tilt, roll, max_joint_speed } = goal;
        let speed = unless_zero(max_joint_speed);
        let motion = in_arm_frame(adapter, &target).map(|target| ArmMotion::Pose { target, tilt, roll, speed }.into());
        submit::<Self>(adapter, call, motion)
    }

    fn result(adapter: &Adapter, _: &str, outcome: &Outcome) -> MoveToPose::Result {
        let (joints, tip) = joints_and_tip(adapter, outcome);
        MoveToPose::Result { outcome: outcome_message(outcome), joints, tip }
    }

    fn feedback(_: &Adapter, call: &Call) -> MoveToPose::Feedback {
        MoveToPose::Feedback { progress: call.progress() }
    }

    fn goal_for(MotionRequest { motion, .. }: &MotionRequest) -> Option<MoveToPose::Goal> {
        let &Motion::Arm(ArmMotion::Pose { target, tilt, roll, speed }) = motion else { return None };
        let target = stamped(Header::default(), target);
        Some(MoveToPose::Goal { target, tilt, roll, max_joint_speed: speed.unwrap_or(0.0) })
    }
}

impl Served for MoveJoints::Action {
    const NAME: &'static str = "move_joints";

    fn begin(adapter: &Adapter, call: Call, goal: MoveJoints::Goal) -> Work<Self> {
        let MoveJoints::Goal { names, positions, max_joint_speed } = goal;
        let motion = if names.len() == positions.len() {
            let targets =
                names.iter().map(|name| joint_name(adapter, name)).zip(positions).take(Joints::MAX_LEN + 1).collect();
            Ok(ArmMotion::Joints { targets, speed: unless_zero(max_joint_speed) }.into())
        } else {
            let (names, positions) = (names.len(), positions.len());
            let message =
                format!("There are {names} names and {positions} positions. Give one position for each name.");
            Err(Refusal::new(Code::MissingParameter, message))
        };
        submit::<Self>(adapter, call, motion)
    }

    fn result(adapter: &Adapter, _: &str, outcome: &Outcome) -> MoveJoints::Result {
        let (joints, tip) = joints_and_tip(adapter, outcome);
        MoveJoints::Result { outcome: outcome_message(outcome), joints, tip }
    }

    fn feedback(_: &Adapter, call: &Call) -> MoveJoints::Feedback {
        MoveJoints::Feedback { progress: call.progress() }
    }

    fn goal_for(MotionRequest { motion, .. }: &MotionRequest) -> Option<MoveJoints::Goal> {
        let Motion::Arm(ArmMotion::Joints { targets, speed }) = motion else { return None };
        let (names, positions) = targets.iter().map(|(name, angle)| (sendable(name), *angle)).unzip();
        Some(MoveJoints::Goal { names, positions, max_joint_speed: speed.unwrap_or(0.0) })
    }
}

impl Served for Grip::Action {
    const NAME: &'static str = "grip";

    fn begin(adapter: &Adapter, call: Call, goal: Grip::Goal) -> Work<Self> {
        let motion = unless_zero(goal.opening).map_or(ArmMotion::Close, |opening| ArmMotion::Open { opening });
        submit::<Self>(adapter, call, Ok(motion.into()))
    }

    fn result(adapter: &Adapter, _: &str, outcome: &Outcome) -> Grip::Result {
        let ArmState { opening, holding, .. } = measured(adapter, outcome).unwrap_or_default();
        Grip::Result { outcome: outcome_message(outcome), opening, holding }
    }

    fn feedback(_: &Adapter, call: &Call) -> Grip::Feedback {
        Grip::Feedback { progress: call.progress() }
    }

    fn goal_for(MotionRequest { motion, .. }: &MotionRequest) -> Option<Grip::Goal> {
        match *motion {
            Motion::Arm(ArmMotion::Open { opening }) => Some(Grip::Goal { opening }),
            Motion::Arm(ArmMotion::Close) => Some(Grip::Goal { opening: 0.0 }),
            _ => None,
        }
    }
}

fn unless_zero(value: f64) -> Option<f64> {
    (value != 0.0).then_some(value)
}

/// The target in the arm's frame. reins reads no TF, so it refuses a point in a frame of someone else's.
fn in_arm_frame(adapter: &Adapter, PointStamped { header, point }: &PointStamped) -> Result<Point, Refusal> {
    let frame = header.frame_id.trim_start_matches('/');
    adapter.layout.is_arm_frame(frame).then(|| Point::new(point.x, point.y, point.z)).ok_or_else(|| {
        let (given, base) = (shortened(frame, 60), adapter.layout.arm_frame.as_deref().unwrap_or_default());
        let message = format!("The target is in the frame {given:?}. Transform it to {base}, the arm's base.");
        Refusal::new(Code::NotFound, message)
    })
}

/// Where the arm was as the motion ended, however it ended.
pub(super) fn measured(adapter: &Adapter, outcome: &Outcome) -> Option<ArmState> {
    match &outcome.result {
        Ok(Done::Arm(state)) => Some((**state).clone()),
        _ => adapter.robot().state().arm,
    }
}

/// What reins calls a joint, which a message may also name as the robot's stack does.
/// A name is cut short, as long lists also are: the core refuses it as it would the whole, and the log stays small.
pub fn joint_name(adapter: &Adapter, given: &str) -> String {
    shortened(adapter.robot().limits().arm.as_ref().map_or(given, |arm| arm.own_name(given)), 100)
}

pub(super) fn joint_names(adapter: &Adapter) -> Vec<String> {
    adapter.robot().limits().arm.iter().flat_map(|arm| &arm.joints).map(|joint| sendable(&joint.name)).collect()
}

fn joints_and_tip(adapter: &Adapter, outcome: &Outcome) -> (JointState, PointStamped) {
    let Some(state) = measured(adapter, outcome) else { return Default::default() };
    let header =
        Header { stamp: adapter.stamp(), frame_id: adapter.layout.arm_frame.as_deref().unwrap_or_default().to_owned() };
    let tip = state.tip.map(|tip| stamped(header.clone(), tip)).unwrap_or_default();
    let (position, velocity) = (state.joints.into(), state.velocities.into());
    (JointState { header, name: joint_names(adapter), position, velocity, effort: Vec::new() }, tip)
}

fn stamped(header: Header, Point { x, y, z }: Point) -> PointStamped {
    PointStamped { header, point: PointMessage { x, y, z } }
}
