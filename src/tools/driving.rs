//! The car's tools that take more than one step.

use super::{Arguments, Kind, Parameter, Tool};
use crate::model::{BaseLimits, Behaviour, Range, Stretch, ToolName};

/// Slow enough to stop within a few centimetres, and fast enough not to stall on a carpet.
const CRUISE_PERCENT: f64 = 30.0;

pub fn tools(limits: &BaseLimits) -> Vec<Tool> {
    vec![drive_distance(limits)]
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
