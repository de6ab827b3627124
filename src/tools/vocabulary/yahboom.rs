//! The names of Yahboom's ROSMASTER robots.

use serde_json::{Map, Value, json};

use super::{Alias, Steps, Translation, Wording};
use crate::config::{ToolName, Vocabulary};
use crate::model::{ArmLimits, Code, Limits, Range, Refusal, rounded};
use crate::robot::Robot;
use crate::tools::parameter::number;
use crate::tools::tool::DRY_RUN;
use crate::tools::{Arguments, Kind, Parameter, Tool};

/// A hobby servo's degrees. The middle is a joint's zero, and the top is a fully open gripper.
const SERVO: Range = Range::new(0.0, 180.0);
const MIDDLE: f64 = 90.0;
const JOINTS: [&str; 5] = ["arm_joint_1", "arm_joint_2", "arm_joint_3", "arm_joint_4", "arm_joint_5"];
const GRIPPER: &str = "arm_joint_6";

pub(super) const ALIASES: &[Alias] = &[
    Alias::new("Move", "drive_distance").renaming("distance_m", "distance"),
    Alias::new("InitArmPose", "go_home"),
    Alias::new("GraspArUcoTarget", "grasp_marker").renaming("id", "target_id"),
    Alias::new("SeeWhat", "snapshot"),
    Alias::new("Navigation", "navigate_to").renaming("name", "location"),
    Alias::new("RecordMapLocation", "save_place").renaming("name", "location"),
];

pub fn control_six_arm_joint(limits: &Limits, tools: &[Tool]) -> Option<Translation> {
    let onto = ToolName::MoveJoints;
    let wording = six_joints(limits.arm.as_ref()?, tools.iter().find(|tool| tool.name == onto)?);
    Some(Translation { name: "ControlSixArmJoint", vocabulary: Vocabulary::Yahboom, onto, wording: Some(wording) })
}

fn six_joints(limits: &ArmLimits, move_joints: &Tool) -> Wording {
    let joints = JOINTS.iter().zip(&limits.joints).map(|(name, joint)| {
        let own = joint.range.to_degrees();
        let range = Range::new(SERVO.clamp(own.min + MIDDLE), SERVO.clamp(own.max + MIDDLE));
        Parameter::optional(name, Kind::Number(range), format!("degrees of {}, 90 is the middle", joint.name))
    });
    let gripper = Parameter::optional(GRIPPER, Kind::Number(SERVO), "the gripper: 0 closes until contact, 180 is open");
    let runtime = "milliseconds for the move; it takes longer if the arm's limits demand it";
    let parameters = joints
        .chain(limits.build.gripper.then_some(gripper))
        .chain([Parameter::optional("runtime", Kind::Number(Range::new(0.0, f64::INFINITY)), runtime)])
        .chain(move_joints.parameters.iter().filter(|each| each.name == DRY_RUN).cloned());
    let description = "Move the arm's joints to angles, and then the gripper. Those not given hold. Needs GO.";
    let steps = Box::new(joints_then_gripper);
    Wording { description: description.to_owned(), parameters: parameters.collect(), steps, renamed: None }
}

fn joints_then_gripper(robot: &Robot, arguments: &Arguments) -> Result<Steps, Refusal> {
    let mut steps = Steps::new();
    steps.extend(joint_targets(robot, arguments).map(|targets| (ToolName::MoveJoints, targets)));
    steps.extend(arguments.field::<Option<f64>>(GRIPPER).map(|degrees| match degrees / SERVO.max * 100.0 {
        0.0 => (ToolName::CloseGripper, json!({})),
        percent => (ToolName::OpenGripper, json!({"percent": number(percent, 6)})),
    }));
    if steps.is_empty() {
        return Err(Refusal::new(Code::MissingParameter, "Give at least one of arm_joint_1 to arm_joint_6."));
    }
    Ok(steps)
}

/// The arguments of `move_joints`, if any joint is named.
fn joint_targets(robot: &Robot, arguments: &Arguments) -> Option<Value> {
    let (limits, present) = (robot.limits().arm.as_ref()?, robot.state().arm);
    let (mut targets, mut farthest) = (Map::new(), 0.0f64);
    for (index, (name, joint)) in JOINTS.iter().zip(&limits.joints).enumerate() {
        let Some(target) = arguments.field::<Option<f64>>(name).map(|degrees| degrees - MIDDLE) else { continue };
        targets.insert(joint.name.clone(), number(target, 9));
        farthest = farthest.max(present.as_ref().map_or(0.0, |arm| (target - arm.joints[index].to_degrees()).abs()));
    }
    if targets.is_empty() {
        return None;
    }
    if let Some(milliseconds) = arguments.field::<Option<f64>>("runtime") {
        let speed = rounded(farthest / (milliseconds.max(1.0) / 1000.0), 1);
        targets.insert("speed_dps".to_owned(), number(limits.speed.to_degrees().clamp(speed), 9));
    }
    Some(targets.into())
}
