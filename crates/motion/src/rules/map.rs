//! Keeps every drive on the room's floor, and out of its keep-out areas.

use std::sync::Arc;

use reins_model::{Code, Pose2, Refusal, rounded};

use crate::base::{Footprint, Room, advance};

/// The way from a decision to a car that has rolled to a stand, in seconds of driving.
const STOPPING_SECONDS: f64 = 0.2;
/// The cap on the gap to an edge, which is the car's uncertainty. With no cap it could soon go nowhere.
const MAX_UNCERTAINTY: f64 = 0.3;
/// An edge that comes nearer by less than this share of the travel is being driven along.
const ALONGSIDE: f64 = 0.01;

/// Checks drives against the room's map. The default one allows everything.
#[derive(Default)]
pub struct Map {
    floor: Option<Floor>,
    fix: Option<Fix>,
}

struct Floor {
    room: Arc<Room>,
    body: Footprint,
    wheelbase: f64,
}

/// Where the car was estimated to be when its odometry read so, and how unsure that was.
struct Fix {
    pose: Pose2,
    odometry: Pose2,
    uncertainty: f64,
}

impl Map {
    pub fn new(room: Arc<Room>, body: Footprint, wheelbase: f64) -> Self {
        Self { floor: Some(Floor { room, body, wheelbase }), fix: None }
    }

    pub fn locate(&mut self, pose: Pose2, odometry: Pose2, uncertainty: f64) {
        self.fix = Some(Fix { pose, odometry, uncertainty });
    }

    /// Whether the car must see a marker before it may drive.
    pub fn needs_a_fix(&self) -> bool {
        self.fix.is_none() && self.floor.as_ref().is_some_and(|floor| floor.room.has_keep_out())
    }

    pub fn check(&self, odometry: Pose2, speed: f64, steering: f64) -> Result<(), Refusal> {
        if speed != 0.0 && self.needs_a_fix() {
            let message = "The room has areas to keep out of, and the car does not know where it is. Turn its head to one \
                of the room's markers, and call a tool that drives, which looks first.";
            return Err(Refusal::new(Code::NotFound, message));
        }
        let Some((Floor { room, body, wheelbase }, fix)) = self.floor.as_ref().zip(self.fix.as_ref()) else {
            return Ok(());
        };
        let gap = |pose| body.gap(pose, |at| if room.allows(at) { room.distance(at) } else { -room.distance(at) });
        let (car, travel) = (fix.carried_to(odometry), speed * STOPPING_SECONDS);
        let (now, then, kept) =
            (gap(car), gap(advance(car, travel, steering, *wheelbase)), fix.uncertainty.min(MAX_UNCERTAINTY));
        if then >= kept || then >= now - ALONGSIDE * travel.abs() {
            return Ok(());
        }
        let [now, kept] = [now.max(0.0), kept].map(|metres| rounded(metres * 100.0, 0));
        let message = format!(
            "By the room's map the car is {now} cm from a keep-out area or the edge of its floor, give or take {kept} cm, \
             so it goes no nearer. Drive the other way."
        );
        Err(Refusal::new(Code::Obstacle, message))
    }
}

impl Fix {
    fn carried_to(&self, odometry: Pose2) -> Pose2 {
        self.pose.compose(odometry.relative_to(self.odometry))
    }
}
