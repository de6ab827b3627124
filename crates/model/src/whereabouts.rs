//! Where things stood when a command ended, for a replay to compare.

use super::{ArmState, Joints, Object, Point, Pose2, rounded};

/// The decimals that are kept: a tenth of a millimetre, which keeps the log small.
const DECIMALS: i32 = 4;

/// Each part is there only if the command could change it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Whereabouts {
    pub arm: Option<ArmPlace>,
    pub car: Option<CarTravel>,
    pub objects: Option<Vec<ObjectPlace>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ArmPlace {
    pub joints: Joints,
    pub tip: Option<Point>,
    pub holding: bool,
}

/// The car's odometry when the command arrived, and when it ended.
#[derive(Clone, Debug, PartialEq)]
pub struct CarTravel {
    pub from: Pose2,
    pub to: Pose2,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectPlace {
    pub name: String,
    /// Its middle. For the held one, that is where it stood when it was gripped.
    pub centre: Point,
    pub held: bool,
}

impl ArmPlace {
    pub fn of(state: &ArmState) -> Self {
        let joints = state.joints.iter().copied().map(coarse).collect();
        Self { joints, tip: state.tip.map(|tip| tip.map(coarse)), holding: state.holding }
    }
}

impl CarTravel {
    pub fn new(from: Pose2, to: Pose2) -> Self {
        let [from, to] = [from, to].map(|Pose2 { x, y, yaw }| Pose2 { x: coarse(x), y: coarse(y), yaw: coarse(yaw) });
        Self { from, to }
    }
}

impl ObjectPlace {
    pub fn of(object: &Object, held: bool) -> Self {
        Self { name: object.name.clone(), centre: object.centre.map(coarse), held }
    }
}

fn coarse(value: f64) -> f64 {
    rounded(value, DECIMALS)
}
