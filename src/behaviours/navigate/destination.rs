//! A goal as a pose, and the call that goes on to it.

use glam::{DVec2, DVec3, dvec2};
use serde_json::{Value, json};

use super::centimetres;
use crate::base::Obstacles;
use crate::behaviours::Steps;
use crate::behaviours::head::calibrated_camera;
use crate::model::{Goal, Pose2, Refusal, rounded, wrapped};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Place(String),
    Marker {
        id: u16,
        gap: f64,
    },
    /// A spot that an agent has pointed at, which the car may stop short of, and the lens as seen from it.
    Spot(DVec3),
    Pose,
    /// Only the heading counts. The angle is the one that was asked for.
    Turn(f64),
}

#[derive(Clone, Debug)]
pub struct Destination {
    pub kind: Kind,
    /// A marker's is set when it is found.
    pub pose: Pose2,
    /// Whether a pose that is relative has been put into the room.
    pub is_fixed: bool,
}

impl Destination {
    pub async fn of(steps: &Steps, goal: &Goal) -> Result<Self, Refusal> {
        let (robot, here) = (steps.robot(), Pose2::default());
        let (kind, pose) = match *goal {
            Goal::Place { ref name } => {
                let place = steps.receiver(robot.navigator().find_place(name)).await??;
                (Kind::Place(place.name), Pose2 { x: place.x_m, y: place.y_m, yaw: place.yaw_deg.to_radians() })
            }
            Goal::Marker { marker: id, gap } => calibrated_camera(robot).map(|_| (Kind::Marker { id, gap }, here))?,
            Goal::Pixel { x, y } => {
                let camera = calibrated_camera(robot)?;
                let (spot, lens) =
                    (camera.floor_at(dvec2(x, y))?, camera.mount.map(|it| it.pose.translation).unwrap_or_default());
                let pose = Pose2 { x: spot.x, y: spot.y, yaw: spot.to_angle() };
                (Kind::Spot(pose.inverse().transform(lens.truncate()).extend(lens.z)), pose)
            }
            Goal::Relative { forward: 0.0, left: 0.0, turn } => (Kind::Turn(turn), Pose2 { yaw: turn, ..here }),
            Goal::Relative { forward, left, turn } => (Kind::Pose, Pose2 { x: forward, y: left, yaw: turn }),
        };
        let unfinished = robot.navigator().unfinished(goal);
        Ok(Self { kind, pose: unfinished.unwrap_or(pose), is_fixed: unfinished.is_some() })
    }

    /// Whether it is measured from where the car stood when the call began.
    pub fn is_relative(&self) -> bool {
        matches!(self.kind, Kind::Spot(_) | Kind::Pose | Kind::Turn(_))
    }

    /// Puts a goal that is relative into the room, where the car stands at `car`.
    pub fn fix(&mut self, car: Pose2) {
        if self.is_relative() && !self.is_fixed {
            self.pose = car.compose(self.pose);
        }
        self.is_fixed = true;
    }

    /// Moves a goal that is relative along with a correction of where its trip began.
    pub fn shift(&mut self, by: Pose2) {
        if self.is_relative() && self.is_fixed {
            self.pose = by.compose(self.pose);
        }
    }

    /// Whoever points at a thing means that thing, and not the floor behind it.
    pub fn mind_what_hides(&mut self, obstacles: &Obstacles) {
        let (Kind::Spot(lens), true) = (&mut self.kind, self.is_fixed) else { return };
        let eye = self.pose.transform(lens.truncate());
        if let Some(DVec2 { x, y }) = obstacles.hiding(self.pose.position(), eye.extend(lens.z)) {
            self.pose = Pose2 { x, y, ..self.pose };
            *lens = self.pose.inverse().transform(eye).extend(lens.z);
        }
    }

    pub fn place_name(&self) -> Option<&str> {
        if let Kind::Place(name) = &self.kind { Some(name) } else { None }
    }

    /// What a drawing calls it.
    pub fn label(&self) -> String {
        match &self.kind {
            Kind::Place(name) => name.clone(),
            Kind::Marker { id, .. } => format!("marker {id}"),
            _ => "goal".to_owned(),
        }
    }

    /// What a sentence calls it.
    pub fn words(&self) -> String {
        match &self.kind {
            Kind::Place(name) => format!("{name:?}"),
            Kind::Marker { id, gap } => format!("the spot {} cm in front of marker {id}", centimetres(*gap)),
            Kind::Spot(_) => "the spot in the picture".to_owned(),
            Kind::Pose | Kind::Turn(_) => "the goal".to_owned(),
        }
    }

    /// What is left of a turn. Half of a whole one goes the way that was asked for.
    pub fn turn_from(&self, car: Pose2) -> f64 {
        let left = wrapped(self.pose.yaw - car.yaw);
        match self.kind {
            Kind::Turn(asked) if left.abs() > std::f64::consts::PI - 1e-3 => left.abs().copysign(asked),
            _ => left,
        }
    }

    /// The goal with which a car at `car` goes on to it, its arguments, and a sentence that says so.
    pub fn resumption(&self, car: Pose2) -> (Goal, Value, String) {
        let (offset, degrees) = (self.pose.relative_to(car), rounded(self.turn_from(car).to_degrees(), 1));
        let (forward, left, turn) = (rounded(offset.x, 3), rounded(offset.y, 3), degrees.to_radians());
        let (goal, arguments) = match self.kind {
            Kind::Place(ref name) => (Goal::Place { name: name.clone() }, json!({"name": name})),
            Kind::Marker { id, gap } => (Goal::Marker { marker: id, gap }, json!({"marker": id, "gap_m": gap})),
            Kind::Turn(_) => (Goal::Relative { forward: 0.0, left: 0.0, turn }, json!({"turn_deg": degrees})),
            Kind::Spot(_) | Kind::Pose => (
                Goal::Relative { forward, left, turn },
                json!({"forward_m": forward, "left_m": left, "turn_deg": degrees}),
            ),
        };
        let sentence = match self.is_relative() {
            true => format!("To go on to the same goal, call again with {arguments}."),
            false => "Call again to go on.".to_owned(),
        };
        (goal, arguments, sentence)
    }
}
