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
use crate::model::{
    BaseLimits, BaseMotion, Behaviour, Code, Goal, Range, Refusal, Report, Segment, Sight, SpeedScale, rounded,
    shortened,
};
use crate::rules::{BaseOrder, clamp_base};

/// The usual speed: slow enough to stop within a few centimetres, and fast enough not to stall on a carpet.
const CRUISE_PERCENT: f64 = 30.0;
const OFFSET: Kind = Kind::Number(Range::symmetric(20.0));
/// How much wider than the stop distance the gap to a marker may be, in metres.
const MAX_EXTRA_GAP: f64 = 2.0;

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
    struct ToPlace() {
        name: Option<String> = optional(Kind::Text, "a saved place"),
    }
    struct ToSight(sight: &Sight, gaps: Range) {
        marker: Option<u16> = optional(Kind::Whole(Range::new(0.0, sight.last_marker.into())), "or a marker's id"),
        gap_m: Option<f64> = optional(Kind::Number(gaps), format!("from the nose to it, usually {}", usual_gap(gaps.min))),
        pixel_x: Option<f64> = optional(NOT_NEGATIVE, "or a floor pixel of the last picture, from its left"),
        pixel_y: Option<f64> = optional(NOT_NEGATIVE, "and from its top"),
    }
    struct ToPose() {
        forward_m: Option<f64> = optional(OFFSET, "or this far ahead"),
        left_m: Option<f64> = optional(OFFSET, "and to the left"),
        turn_deg: Option<f64> = optional(Kind::Number(Range::symmetric(180.0)), "final heading, left positive; alone, it turns here"),
    }
    struct Line() {
        distance_m: Option<f64> = optional(Kind::Number(Range::new(0.0, 100.0)), "at most this far"),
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
    let line = limits.has_line_sensors.then(follow_line);
    [drive_distance(limits)]
        .into_iter()
        .chain(step)
        .chain([save_place(), navigate_to(limits, sight)])
        .chain(line)
        .collect()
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

fn navigate_to(limits: &BaseLimits, sight: &Sight) -> Tool {
    let (speed, least_gap) = (limits.scale.speed(CRUISE_PERCENT), (limits.stop_distance * 100.0 - 1e-6).ceil() / 100.0);
    let gaps = Range::new(least_gap, rounded(least_gap + MAX_EXTRA_GAP, 0));
    let by_sight = if sight.ahead { ToSight::parameters(sight, gaps) } else { Vec::new() };
    let parameters = [ToPlace::parameters(), by_sight, ToPose::parameters()].concat();
    let (description, has_camera) = ("Drive the car to one goal, around what is in its way.", sight.ahead);
    let behaviour =
        move |given| Ok(Behaviour::NavigateTo { goal: goal(given, usual_gap(least_gap), has_camera)?, speed });
    Tool::checked_behaviour(ToolName::NavigateTo, description, parameters, behaviour)
}

fn usual_gap(least: f64) -> f64 {
    rounded(least + 0.1, 2)
}

fn goal(given: (ToPlace, ToSight, ToPose), usual_gap: f64, has_camera: bool) -> Result<Goal, Refusal> {
    let (ToPlace { name }, ToSight { marker, gap_m, pixel_x, pixel_y }, ToPose { forward_m, left_m, turn_deg }) = given;
    let by_sight = if has_camera { ", or marker, or pixel_x and pixel_y" } else { "" };
    let ways = format!("a saved place's name{by_sight}, or any of forward_m, left_m and turn_deg");
    let relative = forward_m.or(left_m).or(turn_deg).map(|_| {
        let [forward, left, turn] = [forward_m, left_m, turn_deg].map(Option::unwrap_or_default);
        Goal::Relative { forward, left, turn: turn.to_radians() }
    });
    match (name, marker, [pixel_x, pixel_y], relative) {
        // No place has a longer name, and the log need not hold one.
        (Some(name), None, [None, None], None) => Ok(Goal::Place { name: shortened(name.trim(), 100) }),
        (None, Some(marker), [None, None], None) => Ok(Goal::Marker { marker, gap: gap_m.unwrap_or(usual_gap) }),
        (None, None, [Some(x), Some(y)], None) => Ok(Goal::Pixel { x, y }),
        (None, None, [None, None], Some(relative)) => Ok(relative),
        (None, None, _, None) => Err(Refusal::new(Code::MissingParameter, format!("Say where: give {ways}."))),
        _ => Err(Refusal::new(Code::UnknownParameter, format!("Say where in one way only: give {ways}."))),
    }
    .and_then(|goal| match (&goal, gap_m) {
        (Goal::Marker { .. }, _) | (_, None) => Ok(goal),
        _ => Err(Refusal::new(Code::UnknownParameter, "gap_m goes only with marker. Call again without it.")),
    })
}

fn follow_line() -> Tool {
    let description = "Follow the dark line under the car's nose, to its end or an obstacle.";
    let behaviour = |Line { distance_m }| Behaviour::FollowLine { distance: distance_m };
    Tool::behaviour(ToolName::FollowLine, description, Line::parameters(), behaviour)
}
