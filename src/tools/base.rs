//! The car's tools, as the PiCar-X's owners know them: percent, centimetres, and right positive.

use serde_json::{Value, json};
use strum::{Display, EnumString, VariantNames};

use super::arguments::{Field, arguments};
use super::parameter::number;
use super::{Action, Kind, Tool};
use crate::config::ToolName;
use crate::model::{Applied, BaseLimits, BaseMotion, BaseState, Done, HeadLimits, Range, Report, SpeedScale, rounded};

pub(super) const ANY: Kind = Kind::Number(Range::symmetric(f64::INFINITY));
pub(super) const NOT_NEGATIVE: Kind = Kind::Number(Range::new(0.0, f64::INFINITY));

#[derive(Clone, Copy, Default, PartialEq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Direction {
    #[default]
    Forward,
    Backward,
    Left,
    Right,
}

impl Direction {
    pub const ALONG: Kind = Kind::Choice(Self::VARIANTS.split_at(2).0);

    pub fn sign(self) -> f64 {
        if self == Self::Backward { -1.0 } else { 1.0 }
    }
}

impl Field for Direction {
    fn from_value(value: &Value) -> Self {
        String::from_value(value).parse().unwrap_or_default()
    }
}

arguments! {
    struct Drive(fastest: f64, lease: f64) {
        speed: f64 = required(NOT_NEGATIVE, format!("percent, 0 to 100, clamped to {fastest}; to reverse, set direction")),
        seconds: f64 = optional(NOT_NEGATIVE, format!("how long, clamped to {lease} s")).or(lease.min(0.5)),
        direction: Direction = optional(Direction::ALONG, "which way").or("forward"),
    }
    struct Steer(lock: f64) {
        angle: f64 = required(ANY, format!("degrees, right positive, clamped to ±{lock}")),
    }
    struct Head(pans: Range, tilts: Range) {
        pan: Option<f64> = optional(ANY, format!("degrees, right positive, clamped to the {}", pans.to_degrees())),
        tilt: Option<f64> = optional(ANY, format!("degrees, up positive, clamped to the {}", tilts.to_degrees())),
    }
}

pub fn tools(limits: &BaseLimits) -> Vec<Tool> {
    let ultrasonic = "Measure the distance to what is ahead of the car, in centimetres.";
    let mut tools = vec![drive(limits), steer(limits)];
    tools.extend(limits.head.map(head));
    tools.push(Tool::new(ToolName::Ultrasonic, ultrasonic, Vec::new(), Action::Ultrasonic));
    tools
}

fn drive(limits: &BaseLimits) -> Tool {
    let (scale, lease) = (limits.scale, limits.lease.as_secs_f64());
    let parameters = Drive::parameters(rounded(scale.percent(limits.max_speed), 1), lease);
    let motion = move |Drive { speed, seconds, direction }| BaseMotion::Drive {
        speed: direction.sign() * scale.speed(speed),
        seconds,
    };
    let description = "Drive the car for a moment at the steering angle last set, then stand still. It halts before an obstacle or a cliff.";
    Tool::motion(ToolName::Drive, description, parameters, motion, move |arguments, applied, done| {
        drove(scale, arguments.read(), applied, done)
    })
}

fn drove(scale: SpeedScale, asked: Drive, applied: &Applied, done: Option<&Done>) -> Report {
    let (speed, seconds) = match *applied {
        Applied::Drive { speed, seconds, .. } => (rounded(scale.percent(speed).abs(), 6), seconds),
        _ => (0.0, 0.0),
    };
    let direction = asked.direction.to_string();
    let verb = if done.is_some() { "drove" } else { "would drive" };
    let asked = asked_for([(Some(asked.speed), Some(speed), " percent"), (Some(asked.seconds), Some(seconds), " s")]);
    let message = format!("{verb} {direction} at {speed} percent for {} s{asked}", rounded(seconds, 3));
    echoing(message, json!({"speed": number(speed, 6), "seconds": seconds, "direction": direction}))
}

fn steer(limits: &BaseLimits) -> Tool {
    Tool::motion(
        ToolName::Steer,
        "Turn the car's front wheels. They stay turned for later drives; 0 is straight.",
        Steer::parameters(rounded(limits.max_steering.to_degrees(), 1)),
        |Steer { angle }| BaseMotion::Steer { angle: -angle.to_radians() },
        |arguments, applied, done| {
            let angle = if let Applied::Steer { angle } = *applied { to_the_right(angle) } else { 0.0 };
            let verb = if done.is_some() { "steered" } else { "would steer" };
            let asked = asked_for([(Some(arguments.read::<Steer>().angle), Some(angle), "°")]);
            echoing(format!("{verb} to {angle}°{asked}"), json!({"angle": number(angle, 6)}))
        },
    )
}

fn head(limits: HeadLimits) -> Tool {
    let motion = |Head { pan, tilt }| BaseMotion::Head {
        pan: pan.map(|pan| -pan.to_radians()),
        tilt: tilt.map(f64::to_radians),
    };
    let description = "Pan and tilt the car's camera head. An axis that is not given stays where it is.";
    let parameters = Head::parameters(Range::new(-limits.pan.max, -limits.pan.min), limits.tilt);
    Tool::motion(ToolName::Head, description, parameters, motion, |arguments, applied, done| {
        let (pan, tilt) = match (done, *applied) {
            (Some(Done::Base(state)), _) => (Some(state.pan), Some(state.tilt)),
            (_, Applied::Head { pan, tilt }) => (pan, tilt),
            _ => (None, None),
        };
        let (pan, tilt) = (pan.map(to_the_right), tilt.map(|tilt| rounded(tilt.to_degrees(), 6)));
        let axes = [("pan", pan), ("tilt", tilt)].map(|(name, angle)| angle.map(|angle| format!("{name} {angle}°")));
        let verb = if done.is_some() { "the head is at" } else { "would turn the head to" };
        let asked: Head = arguments.read();
        let asked = asked_for([(asked.pan, pan, "° of pan"), (asked.tilt, tilt, "° of tilt")]);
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

fn echoing(message: String, applied: Value) -> Report {
    Report::new(message, applied.clone()).applying(applied)
}

/// Names the values that a clamp changed, so that it is never quiet. Each is as asked, as applied, and its unit.
pub(super) fn asked_for<const N: usize>(values: [(Option<f64>, Option<f64>, &str); N]) -> String {
    let changed = values.into_iter().filter_map(|(asked, applied, unit)| {
        let asked = asked?;
        ((asked - applied?).abs() > 1e-5).then(|| format!("{}{unit}", number(asked, 6)))
    });
    match changed.collect::<Vec<_>>().join(" and ") {
        nothing if nothing.is_empty() => nothing,
        asked => format!(" (asked for {asked})"),
    }
}
