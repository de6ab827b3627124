//! The car's tools, as the PiCar-X's owners know them: percent, centimetres, and right positive.

use serde_json::{Value, json};

use super::parameter::number;
use super::{Action, Arguments, Kind, Parameter, Success, Tool};
use crate::config::ToolName;
use crate::model::{Applied, BaseLimits, BaseMotion, BaseState, Done, HeadLimits, Range, SpeedScale, rounded};

pub(super) const ANY: Kind = Kind::Number(Range::symmetric(f64::INFINITY));
pub(super) const NOT_NEGATIVE: Kind = Kind::Number(Range::new(0.0, f64::INFINITY));

pub fn tools(limits: &BaseLimits) -> Vec<Tool> {
    let ultrasonic = "Measure the distance to what is ahead of the car, in centimetres.";
    let mut tools = vec![drive(limits), steer(limits)];
    tools.extend(limits.head.map(head));
    tools.push(Tool::new(ToolName::Ultrasonic, ultrasonic, Vec::new(), Action::Ultrasonic));
    tools
}

fn drive(limits: &BaseLimits) -> Tool {
    let (scale, lease) = (limits.scale, limits.lease.as_secs_f64());
    let fastest = rounded(scale.percent(limits.max_speed), 1);
    let parameters = vec![
        Parameter::required(
            "speed",
            NOT_NEGATIVE,
            format!("percent, 0 to 100, clamped to {fastest}; to reverse, set direction"),
        ),
        Parameter::optional("seconds", NOT_NEGATIVE, format!("how long, clamped to {lease} s")).or(lease.min(0.5)),
        Parameter::optional("direction", Kind::Choice(&["forward", "backward"]), "which way").or("forward"),
    ];
    let motion = move |arguments: &Arguments| {
        let sign = if arguments.text("direction") == Some("backward") { -1.0 } else { 1.0 };
        BaseMotion::Drive { speed: sign * scale.speed(arguments.given("speed")), seconds: arguments.given("seconds") }
    };
    let description = "Drive the car for a moment at the steering angle last set, then stand still. It halts before an obstacle or a cliff.";
    Tool::motion(ToolName::Drive, description, parameters, motion, move |arguments, applied, done| {
        drove(scale, arguments, applied, done)
    })
}

fn drove(scale: SpeedScale, arguments: &Arguments, applied: &Applied, done: Option<&Done>) -> Success {
    let (speed, seconds) = match *applied {
        Applied::Drive { speed, seconds, .. } => (rounded(scale.percent(speed).abs(), 6), seconds),
        _ => (0.0, 0.0),
    };
    let direction = arguments.text("direction").unwrap_or_default();
    let verb = if done.is_some() { "drove" } else { "would drive" };
    let asked = asked_for(arguments, [("speed", Some(speed), " percent"), ("seconds", Some(seconds), " s")]);
    let message = format!("{verb} {direction} at {speed} percent for {} s{asked}", rounded(seconds, 3));
    echoing(message, json!({"speed": number(speed, 6), "seconds": seconds, "direction": direction}))
}

fn steer(limits: &BaseLimits) -> Tool {
    let meaning = format!("degrees, right positive, clamped to ±{}", rounded(limits.max_steering.to_degrees(), 1));
    Tool::motion(
        ToolName::Steer,
        "Turn the car's front wheels. They stay turned for later drives; 0 is straight.",
        vec![Parameter::required("angle", ANY, meaning)],
        |arguments| BaseMotion::Steer { angle: -arguments.given("angle").to_radians() },
        |arguments, applied, done| {
            let angle = if let Applied::Steer { angle } = *applied { to_the_right(angle) } else { 0.0 };
            let verb = if done.is_some() { "steered" } else { "would steer" };
            let message = format!("{verb} to {angle}°{}", asked_for(arguments, [("angle", Some(angle), "°")]));
            echoing(message, json!({"angle": number(angle, 6)}))
        },
    )
}

fn head(limits: HeadLimits) -> Tool {
    let axis = |name, sense, range: Range| {
        Parameter::optional(name, ANY, format!("degrees, {sense} positive, clamped to the {}", range.to_degrees()))
    };
    let motion = |arguments: &Arguments| BaseMotion::Head {
        pan: arguments.number("pan").map(|pan| -pan.to_radians()),
        tilt: arguments.number("tilt").map(f64::to_radians),
    };
    let description = "Pan and tilt the car's camera head. An axis that is not given stays where it is.";
    let parameters =
        vec![axis("pan", "right", Range::new(-limits.pan.max, -limits.pan.min)), axis("tilt", "up", limits.tilt)];
    Tool::motion(ToolName::Head, description, parameters, motion, |arguments, applied, done| {
        let (pan, tilt) = match (done, *applied) {
            (Some(Done::Base(state)), _) => (Some(state.pan), Some(state.tilt)),
            (_, Applied::Head { pan, tilt }) => (pan, tilt),
            _ => (None, None),
        };
        let (pan, tilt) = (pan.map(to_the_right), tilt.map(|tilt| rounded(tilt.to_degrees(), 6)));
        let axes = [("pan", pan), ("tilt", tilt)].map(|(name, angle)| angle.map(|angle| format!("{name} {angle}°")));
        let verb = if done.is_some() { "the head is at" } else { "would turn the head to" };
        let asked = asked_for(arguments, [("pan", pan, "° of pan"), ("tilt", tilt, "° of tilt")]);
        let message = format!("{verb} {}{asked}", axes.into_iter().flatten().collect::<Vec<_>>().join(" and "));
        echoing(message, json!({"pan": pan.map(|pan| number(pan, 6)), "tilt": tilt.map(|tilt| number(tilt, 6))}))
    })
}

pub fn state_fields(limits: &BaseLimits, state: &BaseState, blind_left: f64) -> Value {
    json!({
        "speed": number(limits.scale.percent(state.speed), 1),
        "angle": number(to_the_right(state.steering), 1),
        "pose": state.pose_fields(),
        "cliff": state.cliff,
        "blind_m_left": rounded(blind_left, 2),
    })
}

pub(super) fn to_the_right(radians: f64) -> f64 {
    rounded(-radians.to_degrees(), 6)
}

fn echoing(message: String, applied: Value) -> Success {
    Success::new(message, applied.clone()).applying(applied)
}

/// Names the values that a clamp changed, so that it is never quiet.
pub(super) fn asked_for<const N: usize>(arguments: &Arguments, applied: [(&str, Option<f64>, &str); N]) -> String {
    let changed = applied.into_iter().filter_map(|(name, applied, unit)| {
        let asked = arguments.number(name)?;
        ((asked - applied?).abs() > 1e-5).then(|| format!("{}{unit}", number(asked, 6)))
    });
    match changed.collect::<Vec<_>>().join(" and ") {
        nothing if nothing.is_empty() => nothing,
        asked => format!(" (asked for {asked})"),
    }
}
