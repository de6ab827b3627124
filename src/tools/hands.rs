//! The tools with which the arm handles objects.

use super::arguments::arguments;
use super::{Kind, Tool};
use crate::config::ToolName;
use crate::model::{ArmLimits, Behaviour, Code, Hints, Point, Range, Refusal, Sight, Target, shortened};

const PIXEL: Kind = Kind::Number(Range::new(0.0, f64::INFINITY));
const YAW: Kind = Kind::Number(Range::symmetric(360.0));

/// More than the arm reaches, in metres.
fn reach(limits: &ArmLimits) -> Kind {
    let (base, length) = limits.model.reach();
    Kind::Number(Range::symmetric(((base.truncate().length() + length) * 10.0).ceil().max(6.0) / 10.0))
}

arguments! {
    struct Where(limits: &ArmLimits) {
        pixel_x: Option<f64> = optional(PIXEL, "or pixels from the left of the last picture"),
        pixel_y: Option<f64> = optional(PIXEL, "and from its top"),
        x: Option<f64> = optional(reach(limits), format!("or {}", ArmLimits::AXES[0].1)),
        y: Option<f64> = optional(reach(limits), format!("and {}", ArmLimits::AXES[1].1)),
        camera: Option<String> = optional(Kind::Text, "the one that took that picture"),
    }
    struct Thing() {
        object: Option<String> = optional(Kind::Text, "its name from find_objects"),
    }
    struct ThingHints(limits: &ArmLimits) {
        width_m: Option<f64> = optional(Kind::Number(Range::new(0.003, limits.max_width())), "hint for a thing that is seen badly"),
        height_m: Option<f64> = optional(Kind::Number(Range::new(0.003, 0.2)), "likewise"),
        yaw_deg: Option<f64> = optional(YAW, "hint: the direction along which the jaws close, leftward from x"),
    }
    struct Support() {
        on: Option<String> = optional(Kind::Text, "the name of an object to put it on, or of a cup to put it into"),
    }
    struct Turn() {
        yaw_deg: Option<f64> = optional(YAW, "which way it ends up facing, leftward from x"),
    }
    struct Offset(limits: &ArmLimits) {
        forward_m: f64 = optional(reach(limits), "metres along x, away from the base").or(0),
        left_m: f64 = optional(reach(limits), "metres along y, to the arm's own left").or(0),
        up_m: f64 = optional(reach(limits), "metres up").or(0),
        speed_dps: Option<f64> = optional(Kind::Number(limits.speed.to_degrees()), "degrees a second; omit it for the straightest path"),
        touch: Option<String> = optional(Kind::Text, "the name of an object that it may push, slowly"),
    }
}

pub fn tools(limits: &ArmLimits, sight: &Sight) -> Vec<Tool> {
    let place = || {
        Vec::from_iter(
            Where::parameters(limits).into_iter().filter(|it| sight.on_arm || ["x", "y"].contains(&it.name.as_str())),
        )
    };
    let mut tools = vec![
        Tool::checked_behaviour(
            ToolName::MoveBy,
            "Move the gripper's tip in a straight line from where it is. Use it to nudge the arm, or to push.",
            Offset::parameters(limits),
            move_by,
        ),
        Tool::checked_behaviour(
            ToolName::Pick,
            "Pick up an object. It looks, chooses the grasp, avoids the other objects, and lifts it.",
            [Thing::parameters(), place(), ThingHints::parameters(limits)].concat(),
            |(Thing { object }, place, ThingHints { width_m, height_m, yaw_deg }): (_, Where, _)| {
                let hints = Hints { width: width_m, height: height_m, yaw: yaw_deg.map(f64::to_radians) };
                Ok(Behaviour::Pick { target: place.or_name("object", object)?, camera: place.camera.map(brief), hints })
            },
        ),
        Tool::checked_behaviour(
            ToolName::Place,
            "Put the held object down. It lowers it until it rests, lets go, backs away and looks.",
            [Support::parameters(), place(), Turn::parameters()].concat(),
            |(Support { on }, place, Turn { yaw_deg }): (_, Where, _)| {
                let yaw = yaw_deg.map(f64::to_radians);
                Ok(Behaviour::Place { target: place.or_name("on", on)?, camera: place.camera.map(brief), yaw })
            },
        ),
    ];
    tools.retain(|tool| if tool.name == ToolName::MoveBy { limits.model.has_ik() } else { limits.can_grasp() });
    tools
}

fn move_by(Offset { forward_m, left_m, up_m, speed_dps, touch }: Offset) -> Result<Behaviour, Refusal> {
    let offset = Point::new(forward_m, left_m, up_m);
    if offset == Point::ZERO {
        return Err(Refusal::new(Code::MissingParameter, "Give forward_m, left_m or up_m, in metres, and not all 0."));
    }
    Ok(Behaviour::MoveBy { offset, speed: speed_dps.map(f64::to_radians), touch: touch.map(brief) })
}

impl Where {
    fn or_name(&self, parameter: &str, name: Option<String>) -> Result<Target, Refusal> {
        let ways = format!("{parameter}, or pixel_x and pixel_y, or x and y");
        match (name, [self.pixel_x, self.pixel_y], [self.x, self.y]) {
            (Some(name), [None, None], [None, None]) => Ok(Target::Name(brief(name))),
            (None, [Some(x), Some(y)], [None, None]) => Ok(Target::Pixel { x, y }),
            (None, [None, None], [Some(x), Some(y)]) => Ok(Target::Position { x, y }),
            (None, [None, None], _) | (None, _, [None, None]) => {
                Err(Refusal::new(Code::MissingParameter, format!("Say where: give {ways}.")))
            }
            _ => Err(Refusal::new(Code::UnknownParameter, format!("Say where in one way only: give {ways}."))),
        }
    }
}

/// Nothing has a longer name, and the log need not hold one.
fn brief(name: String) -> String {
    shortened(name.trim(), 100)
}
