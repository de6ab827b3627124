//! A request for approval in words, for the console, the command line and the chat.

use serde_json::{Value, json};

use super::{CallSummary, in_brief};
use crate::control::AskedCall;
use crate::model::{ArmMotion, Behaviour, Command, Motion, Point, Target, rounded};
use crate::robot::Robot;
use crate::safety::ApprovalRequest;

/// An entry of `requests`.
pub fn request_fields(robot: &Robot, request: &ApprovalRequest, asked: &AskedCall) -> Value {
    let plan = asked.preview.as_ref().map(|preview| preview.plan.as_ref());
    let state = match plan {
        _ if request.is_approved => "approved",
        None => "planning",
        Some(Ok(_)) => "waiting",
        Some(Err(_)) => "impossible",
    };
    json!({
        "request_id": request.id.0,
        "state": state,
        "ts": asked.ts,
        "seconds_left": rounded(robot.time_left_of(request).as_secs_f64(), 0),
        "source": request.caller.source.to_string(),
        "client": request.caller.client,
        "call": call_in_words(asked),
        "steps": steps_in_words(&asked.motion),
        "has_path": asked.preview.as_ref().is_some_and(|preview| preview.path.is_some()),
        "plan": plan.map(|plan| plan.unwrap_or_else(|refusal| &refusal.message)),
    })
}

/// The call as its caller sent it.
fn call_in_words(AskedCall { call, motion, .. }: &AskedCall) -> String {
    let entry =
        CallSummary::begun(String::new(), call.caller.clone(), &Command::Motion(motion.clone()), call.sent.as_deref());
    format!("{} {}", entry.cmd, in_brief(&entry.requested)).trim_end().to_owned()
}

/// A routine's steps, which neither its name nor its path shows.
fn steps_in_words(motion: &Motion) -> Vec<String> {
    let Motion::Behaviour(Behaviour::Routine { steps, repeat }) = motion else { return Vec::new() };
    let again = (*repeat > 1).then(|| format!("do all of that {repeat} times"));
    let with_speed = |step: &Motion| {
        let speed = step.named_speed().map(|speed| format!(", at {} degrees a second", rounded(speed.to_degrees(), 1)));
        step_in_words(step) + &speed.unwrap_or_default()
    };
    steps.iter().map(with_speed).chain(again).collect()
}

fn step_in_words(step: &Motion) -> String {
    let degrees = |angle: f64| rounded(angle.to_degrees(), 1);
    let xyz =
        |point: &Point| format!("x {}, y {}, z {}", rounded(point.x, 3), rounded(point.y, 3), rounded(point.z, 3));
    let place = |target: &Target, by_name: &str, by_place: &str| match target {
        Target::Name(name) => format!("{by_name}{name}"),
        Target::Pixel { x, y } => format!("{by_place} pixel {x}, {y}"),
        Target::Position { x, y } => format!("{by_place} x {x}, y {y}"),
    };
    match step {
        Motion::Arm(ArmMotion::Pose { target, tilt, roll, .. }) => {
            format!("move the tip to {}, tilted {}° and rolled {}°", xyz(target), degrees(*tilt), degrees(*roll))
        }
        Motion::Arm(ArmMotion::Joints { targets, .. }) => {
            let turns = targets.iter().map(|(joint, angle)| format!("{joint} to {}°", degrees(*angle)));
            format!("turn {}", Vec::from_iter(turns).join(", "))
        }
        Motion::Arm(ArmMotion::Open { opening }) => {
            format!("open the gripper to {} percent", rounded(opening * 100.0, 0))
        }
        Motion::Arm(ArmMotion::Close) => "close the gripper".to_owned(),
        Motion::Arm(ArmMotion::Home) => "go home".to_owned(),
        Motion::Arm(ArmMotion::Park) => "park, and turn torque off".to_owned(),
        Motion::Behaviour(Behaviour::MoveBy { offset, touch, .. }) => {
            format!(
                "move the tip by {}{}",
                xyz(offset),
                touch.as_ref().map(|name| format!(", pushing {name}")).unwrap_or_default()
            )
        }
        Motion::Behaviour(Behaviour::GraspMarker { id }) => format!("pick up marker-{id}"),
        Motion::Behaviour(Behaviour::Pick { target, .. }) => format!("pick up {}", place(target, "", "what is at")),
        Motion::Behaviour(Behaviour::Place { target, .. }) => format!("put it down {}", place(target, "on ", "at")),
        _ => "a step that no routine can have".to_owned(),
    }
}
