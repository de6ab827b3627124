//! The car's tools that take more than one step.

use futures::FutureExt;

use super::base::{ANY, NOT_NEGATIVE, asked_for, to_the_right};
use super::parameter::number;
use super::tool::reported;
use super::{Action, Arguments, Kind, Parameter, Success, Tool};
use crate::behaviours;
use crate::config::ToolName;
use crate::model::{BaseLimits, BaseMotion, Behaviour, Range, Sight, Stretch, rounded, shortened};
use crate::rules::{BaseOrder, clamp_base};

/// Slow enough to stop within a few centimetres, and fast enough not to stall on a carpet.
const CRUISE_PERCENT: f64 = 30.0;

pub fn tools(limits: &BaseLimits, sight: &Sight) -> Vec<Tool> {
    let step = sight.ahead.then(|| drive_step(limits));
    [drive_distance(limits)].into_iter().chain(step).chain([save_place(), navigate_to(limits)]).collect()
}

fn drive_distance(limits: &BaseLimits) -> Tool {
    let (cruise, lock) = (limits.scale.speed(CRUISE_PERCENT), limits.max_steering);
    let directions = Kind::Choice(&["forward", "backward", "left", "right"]);
    let parameters = vec![
        Parameter::required("distance_m", Kind::Number(Range::new(0.0, 100.0)), "metres along the path"),
        Parameter::optional("direction", directions, "left and right are forward arcs at full lock").or("forward"),
    ];
    let behaviour = move |arguments: &Arguments| {
        let (speed, steering) = match arguments.text("direction") {
            Some("backward") => (-cruise, 0.0),
            Some("left") => (cruise, lock),
            Some("right") => (cruise, -lock),
            _ => (cruise, 0.0),
        };
        Behaviour::DriveDistance(Stretch { distance: arguments.given("distance_m"), speed, steering })
    };
    let description = "Drive the car a distance. If it halts early, left_m is the distance still to go.";
    Tool::behaviour(ToolName::DriveDistance, description, parameters, behaviour)
}

fn drive_step(limits: &BaseLimits) -> Tool {
    let (limits, scale) = (limits.clone(), limits.scale);
    let (fastest, lock) = (rounded(scale.percent(limits.max_speed), 1), rounded(limits.max_steering.to_degrees(), 1));
    let centimetres = Range::new(Stretch::STEP.min * 100.0, Stretch::STEP.max * 100.0);
    let parameters = vec![
        Parameter::optional("distance_cm", Kind::Number(centimetres), "of each step").or(20),
        Parameter::optional("speed", NOT_NEGATIVE, format!("percent, clamped to {fastest}"))
            .or(number(CRUISE_PERCENT.min(fastest), 1)),
        Parameter::optional("direction", Kind::Choice(&["forward", "backward"]), "which way").or("forward"),
        Parameter::optional("steer", ANY, format!("degrees, right positive, clamped to ±{lock}")).or(0),
        Parameter::optional("loops", Kind::Whole(Stretch::LOOPS), "how many steps").or(1),
    ];
    let stretch = move |arguments: &Arguments| Stretch {
        distance: arguments.given("distance_cm") / 100.0,
        speed: scale.speed(arguments.given("speed"))
            * if arguments.text("direction") == Some("backward") { -1.0 } else { 1.0 },
        steering: 0.0 - arguments.given("steer").to_radians(),
    };
    let behaviour = move |arguments: &Arguments| Behaviour::DriveStep {
        stretch: stretch(arguments),
        loops: arguments.given("loops") as u16,
    };
    let description = "Drive a short step, with pictures before and after. Says if the car is stuck.";
    let tool = Tool::motion(ToolName::DriveStep, description, parameters, behaviour, move |arguments, _, done| {
        with_clamps(reported(arguments, done), arguments, &limits, stretch(arguments))
    });
    tool.with_alias("turn")
}

fn with_clamps(mut success: Success, arguments: &Arguments, limits: &BaseLimits, asked: Stretch) -> Success {
    let leg = BaseMotion::Leg { speed: asked.speed, steering: asked.steering, seconds: 0.0 };
    if let Ok(BaseOrder::Drive { speed, steering: Some(steering), .. }) = clamp_base(limits, leg) {
        let (speed, steer) = (limits.scale.percent(speed).abs(), to_the_right(steering));
        (success.applied["speed"], success.applied["steer"]) = (number(speed, 6), number(steer, 6));
        let asked = asked_for(arguments, [("speed", Some(speed), " percent"), ("steer", Some(steer), "°")]);
        if !asked.is_empty() {
            success.message += &format!("; clamped to {} percent and {steer}°{asked}", rounded(speed, 1));
        }
    }
    success
}

fn place_name() -> Vec<Parameter> {
    vec![Parameter::required("name", Kind::Text, "the place's name")]
}

fn save_place() -> Tool {
    let save = Action::Look(|robot, arguments| {
        let saved = behaviours::save_place(robot, arguments.text("name").unwrap_or_default());
        saved.map(|saved| saved.map(Success::from)).boxed()
    });
    Tool::new(ToolName::SavePlace, "Remember where the car stands, for navigate_to.", place_name(), save)
}

fn navigate_to(limits: &BaseLimits) -> Tool {
    let speed = limits.scale.speed(CRUISE_PERCENT);
    let description = "Drive the car to a saved place. If time runs out, call again to go on.";
    Tool::behaviour(ToolName::NavigateTo, description, place_name(), move |arguments| Behaviour::NavigateTo {
        // No place has a longer name, and the log need not hold one.
        name: shortened(arguments.text("name").unwrap_or_default().trim(), 100),
        speed,
    })
}
