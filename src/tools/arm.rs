//! The arm's tools, in degrees and percent.

use serde_json::{Value, json};

use super::arguments::arguments;
use super::parameter::number;
use super::tool::DRY_RUN;
use super::{Arguments, Kind, Parameter, Tool};
use crate::config::ToolName;
use crate::model::{
    Applied, ArmLimits, ArmMotion, ArmState, Done, Point, Range, Report, Suggestion, point_fields, rounded,
};

const NOTICEABLE_DEG: f64 = 0.75;

fn degrees(range: Range) -> Kind {
    Kind::Number(range.to_degrees())
}

arguments! {
    struct Target(ranges: [Range; 3]) {
        x: f64 = required(Kind::Number(ranges[0]), ArmLimits::AXES[0].1),
        y: f64 = required(Kind::Number(ranges[1]), ArmLimits::AXES[1].1),
        z: f64 = required(Kind::Number(ranges[2]), ArmLimits::AXES[2].1),
    }
    struct Speed(limits: &ArmLimits) {
        speed_dps: Option<f64> = optional(degrees(limits.speed), "degrees a second of the fastest joint")
            .usually(number(limits.default_speed.to_degrees(), 9)),
    }
    struct Wrist(limits: &ArmLimits) {
        tilt_deg: f64 = optional(degrees(ArmLimits::TILT), "degrees of the fingers from straight down").or(0),
        roll_deg: f64 = optional(degrees(limits.roll()), "degrees that the wrist is turned").or(0),
    }
    struct Opening() {
        percent: f64 = optional(Kind::Number(Range::new(0.0, 100.0)), "percent open").or(100),
    }
}

pub fn tools(limits: &ArmLimits) -> Vec<Tool> {
    let saying = |words: Words| {
        let limits = limits.clone();
        move |arguments: &Arguments, applied: &Applied, done: Option<&Done>| {
            describe(&limits, arguments, applied, done, words)
        }
    };
    let pose = [Target::parameters(limits.workspace.ranges()), Speed::parameters(limits), Wrist::parameters(limits)];
    let joints = limits.joints.iter().map(|joint| Parameter::optional(&joint.name, degrees(joint.range), "degrees"));
    let names = limits.joint_names();
    let (home, at_home, stopped_short) = (limits.home, saying(|_| "the arm is at home".to_owned()), saying(moved));
    let above_home = move |arguments: &Arguments, applied: &Applied, done: Option<&Done>| {
        let mut report = stopped_short(arguments, applied, done);
        report.fields["home_taken"] = true.into();
        Report {
            message: format!("an object is in the way at home, so the arm stops above it: {}", report.message),
            ..report
        }
    };
    let mut tools = vec![
        Tool::motion(
            ToolName::MoveToPose,
            "Move the tip of the arm's gripper to a point, along a checked path. Open the gripper before going low.",
            pose.concat(),
            to_pose,
            saying(moved),
        )
        .with_command("move"),
        Tool::motion(
            ToolName::MoveJoints,
            "Move one or more of the arm's joints to angles. Joints that are not named hold.",
            joints.chain(Speed::parameters(limits)).collect(),
            move |arguments| to_joints(&names, &arguments),
            saying(moved),
        ),
        Tool::motion(
            ToolName::OpenGripper,
            "Open the arm's gripper. This lets go of what it holds.",
            Opening::parameters(),
            |Opening { percent }| ArmMotion::Open { opening: percent / 100.0 },
            saying(gripped),
        ),
        Tool::motion(
            ToolName::CloseGripper,
            "Close the arm's gripper until contact, to grasp. The answer says whether it is holding something.",
            Vec::new(),
            |()| ArmMotion::Close,
            saying(gripped),
        ),
        Tool::motion(
            ToolName::GoHome,
            "Move the arm to its home pose. Closes an empty gripper, and keeps a held object.",
            Vec::new(),
            |()| ArmMotion::Home,
            move |arguments: &Arguments, applied: &Applied, done: Option<&Done>| match applied {
                Applied::Arm { joints, .. } if joints.distance(&home) > 1e-6 => above_home(arguments, applied, done),
                _ => at_home(arguments, applied, done),
            },
        ),
        Tool::motion(
            ToolName::Park,
            "Lower the arm to a resting pose and turn its torque off. Any later move wakes it.",
            Vec::new(),
            |()| ArmMotion::Park,
            saying(|_| "the arm is parked, with its torque off".to_owned()),
        ),
    ];
    tools.retain(|tool| match tool.name {
        ToolName::MoveToPose => limits.model.has_ik(),
        ToolName::Park => limits.can_make(&ArmMotion::Park),
        ToolName::OpenGripper | ToolName::CloseGripper => limits.build.gripper,
        _ => true,
    });
    tools
}

fn to_pose((Target { x, y, z }, Speed { speed_dps }, wrist): (Target, Speed, Wrist)) -> ArmMotion {
    let [tilt, roll] = [wrist.tilt_deg, wrist.roll_deg].map(f64::to_radians);
    ArmMotion::Pose { target: Point::new(x, y, z), tilt, roll, speed: speed_dps.map(f64::to_radians) }
}

fn to_joints(names: &[String], arguments: &Arguments) -> ArmMotion {
    let targets =
        names.iter().filter_map(|name| Some((name.clone(), arguments.field::<Option<f64>>(name)?.to_radians())));
    ArmMotion::Joints { targets: targets.collect(), speed: arguments.read::<Speed>().speed_dps.map(f64::to_radians) }
}

type Words = fn(&ArmState) -> String;

fn moved(state: &ArmState) -> String {
    let place = state.tip.map(|tip| tip.to_array().map(|metres| rounded(metres, 3)));
    place.map_or("arrived".to_owned(), |[x, y, z]| format!("arrived; the tip is at x {x}, y {y}, z {z}"))
}

fn gripped(state: &ArmState) -> String {
    let content = if state.holding { "holding something" } else { "empty" };
    format!("the gripper is {} percent open and {content}", rounded(state.opening * 100.0, 0))
}

/// Names the joints that friction or the gears' play has kept noticeably off their targets.
fn off_target(limits: &ArmLimits, applied: &Applied, state: &ArmState) -> String {
    let (Applied::Arm { joints, .. }, true) = (applied, state.torque) else { return String::new() };
    let errors = joints.zip_with(&state.joints, |wanted, measured| (wanted - measured).abs().to_degrees());
    let missed = limits.joints.iter().zip(errors.iter()).filter(|(_, error)| **error >= NOTICEABLE_DEG);
    missed
        .map(|(joint, error)| format!("; {} ended {} degrees off its target", joint.name, rounded(*error, 1)))
        .collect()
}

fn describe(limits: &ArmLimits, arguments: &Arguments, applied: &Applied, done: Option<&Done>, words: Words) -> Report {
    // The arm's arguments are never changed, so they are what was applied.
    let mut taken = arguments.all().clone();
    taken.shift_remove(DRY_RUN);
    let mut fields = json!({});
    let message = match (done, applied) {
        (Some(Done::Arm(state)), _) => {
            limits.add_state(&mut fields, state);
            words(state) + &off_target(limits, applied, state)
        }
        (_, Applied::Arm { joints, opening, seconds }) => {
            limits.add_pose(&mut fields, joints, *opening);
            fields["seconds"] = rounded(*seconds, 1).into();
            let checked = if limits.model.has_shape() { "is clear" } else { "keeps the joints' limits" };
            format!("the path {checked}, and would take {} s", rounded(*seconds, 1))
        }
        _ => String::new(),
    };
    Report::new(message, fields).applying(taken.into())
}

/// A suggestion as arguments that can be sent to the same tool unchanged.
pub fn suggested_arguments(limits: &ArmLimits, suggestion: &Suggestion) -> Value {
    match suggestion {
        Suggestion::Pose { target, tilt, roll } => {
            let mut arguments = point_fields(*target);
            let angles = [("tilt_deg", *tilt), ("roll_deg", *roll)];
            for (name, angle) in angles.into_iter().filter(|&(_, angle)| angle != 0.0) {
                arguments[name] = number(angle.to_degrees(), 4);
            }
            arguments
        }
        Suggestion::Joints(joints) => limits.joints_deg(joints, 1),
        Suggestion::Opening(opening) => json!({"percent": number(opening * 100.0, 1)}),
        Suggestion::Offset(by) => {
            json!({"forward_m": number(by.x, 3), "left_m": number(by.y, 3), "up_m": number(by.z, 3)})
        }
    }
}
