//! The car's tools that take more than one step.

use futures::FutureExt;
use strum::VariantNames;

use super::arguments::arguments;
use super::base::{ANY, Direction, NOT_NEGATIVE, asked_for, to_the_right};
use super::parameter::number;
use super::tool::reported;
use super::{Action, Kind, Tool};
use crate::behaviours;
use crate::config::ToolName;
use crate::model::{BaseLimits, BaseMotion, Behaviour, Range, Report, Segment, Sight, SpeedScale, rounded, shortened};
use crate::rules::{BaseOrder, clamp_base};

/// The usual speed: slow enough to stop within a few centimetres, and fast enough not to stall on a carpet.
const CRUISE_PERCENT: f64 = 30.0;

arguments! {
    struct Distance() {
        distance_m: f64 = required(Kind::Number(Range::new(0.0, 100.0)), "metres along the path"),
        direction: Direction =
            optional(Kind::Choice(Direction::VARIANTS), "left and right are forward arcs at full lock").or("forward"),
    }
    struct Steps(centimetres: Range, fastest: f64, lock: f64) {
        distance_cm: f64 = optional(Kind::Number(centimetres), "of each step").or(20),
        speed: f64 = optional(NOT_NEGATIVE, format!("percent, clamped to {fastest}"))
            .or(number(CRUISE_PERCENT.min(fastest), 1)),
        direction: Direction = optional(Direction::ALONG, "which way").or("forward"),
        steer: f64 = optional(ANY, format!("degrees, right positive, clamped to ±{lock}")).or(0),
        loops: u16 = optional(Kind::Whole(Segment::LOOPS), "how many steps").or(1),
    }
    struct PlaceName() {
        name: String = required(Kind::Text, "the place's name"),
    }
}

impl Steps {
    fn segment(&self, scale: SpeedScale) -> Segment {
        let speed = scale.speed(self.speed) * self.direction.sign();
        Segment { distance: self.distance_cm / 100.0, speed, steering: 0.0 - self.steer.to_radians() }
    }
}

pub fn tools(limits: &BaseLimits, sight: &Sight) -> Vec<Tool> {
    let step = sight.ahead.then(|| drive_step(limits));
    [drive_distance(limits)].into_iter().chain(step).chain([save_place(), navigate_to(limits)]).collect()
}

fn drive_distance(limits: &BaseLimits) -> Tool {
    let (cruise, lock) = (limits.scale.speed(CRUISE_PERCENT), limits.max_steering);
    let behaviour = move |Distance { distance_m, direction }| {
        let steering = match direction {
            Direction::Left => lock,
            Direction::Right => -lock,
            Direction::Forward | Direction::Backward => 0.0,
        };
        Behaviour::DriveDistance(Segment { distance: distance_m, speed: cruise * direction.sign(), steering })
    };
    let description = "Drive the car a distance. If it halts early, left_m is the distance still to go.";
    Tool::behaviour(ToolName::DriveDistance, description, Distance::parameters(), behaviour)
}

fn drive_step(limits: &BaseLimits) -> Tool {
    let (limits, scale) = (limits.clone(), limits.scale);
    let (fastest, lock) = (rounded(scale.percent(limits.max_speed), 1), rounded(limits.max_steering.to_degrees(), 1));
    let centimetres = Range::new(Segment::STEP.min * 100.0, Segment::STEP.max * 100.0);
    let parameters = Steps::parameters(centimetres, fastest, lock);
    let behaviour = move |steps: Steps| Behaviour::DriveStep { segment: steps.segment(scale), loops: steps.loops };
    let description = "Drive a short step, with pictures before and after. Says if the car is stuck.";
    let tool = Tool::motion(ToolName::DriveStep, description, parameters, behaviour, move |arguments, _, done| {
        with_clamps(reported(arguments, done), &arguments.read(), &limits)
    });
    tool.with_alias("turn")
}

fn with_clamps(mut report: Report, steps: &Steps, limits: &BaseLimits) -> Report {
    let asked = steps.segment(limits.scale);
    let leg = BaseMotion::Leg { speed: asked.speed, steering: asked.steering, seconds: 0.0 };
    if let Ok(BaseOrder::Drive { speed, steering: Some(steering), .. }) = clamp_base(limits, leg) {
        let (speed, steer) = (limits.scale.percent(speed).abs(), to_the_right(steering));
        (report.applied["speed"], report.applied["steer"]) = (number(speed, 6), number(steer, 6));
        let asked = asked_for([(Some(steps.speed), Some(speed), " percent"), (Some(steps.steer), Some(steer), "°")]);
        if !asked.is_empty() {
            report.message += &format!("; clamped to {} percent and {steer}°{asked}", rounded(speed, 1));
        }
    }
    report
}

fn save_place() -> Tool {
    let save = Action::Look(|robot, _, arguments| {
        async move { behaviours::save_place(robot, &arguments.read::<PlaceName>().name).await }.boxed()
    });
    Tool::new(ToolName::SavePlace, "Remember where the car stands, for navigate_to.", PlaceName::parameters(), save)
}

fn navigate_to(limits: &BaseLimits) -> Tool {
    let speed = limits.scale.speed(CRUISE_PERCENT);
    let description = "Drive the car to a saved place. If time runs out, call again to go on.";
    Tool::behaviour(ToolName::NavigateTo, description, PlaceName::parameters(), move |PlaceName { name }| {
        // No place has a longer name, and the log need not hold one.
        Behaviour::NavigateTo { name: shortened(name.trim(), 100), speed }
    })
}
