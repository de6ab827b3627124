//! A pose of the tip, in the angles that tools speak of.

use glam::{DMat3, EulerRot, Vec3Swizzles};

use crate::Point;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TipPose {
    pub at: Point,
    /// How far the fingers lean from straight down: away from the base, and then to the side.
    /// Only an arm of six joints or more can choose its sway.
    pub tilt: f64,
    pub sway: f64,
    /// How far the hand is then turned about the fingers.
    pub roll: f64,
}

impl TipPose {
    pub fn new(at: Point, tilt: f64, roll: f64) -> Self {
        Self { at, tilt, sway: 0.0, roll }
    }

    /// The pose that is this part of the way to another. The hand rolls the short way round.
    pub fn towards(self, end: Self, part: f64) -> Self {
        let between = |from: f64, to: f64| from + (to - from) * part;
        let roll = between(self.roll, self.roll + wrapped(end.roll - self.roll));
        Self {
            at: self.at.lerp(end.at, part),
            tilt: between(self.tilt, end.tilt),
            sway: between(self.sway, end.sway),
            roll,
        }
    }

    /// The pose of a hand with these axes, on an arm that stands at `base`.
    pub(super) fn of(at: Point, axes: DMat3, base: Point) -> Self {
        let (tilt, sway, roll) = (facing(at, base).transpose() * axes).to_euler(EulerRot::YXZ);
        Self { at, tilt: -tilt, sway, roll }
    }

    pub(super) fn axes(&self, base: Point) -> DMat3 {
        self.tilted(base) * DMat3::from_rotation_x(self.sway) * DMat3::from_rotation_z(self.roll)
    }

    /// The axes about which it sways, tilts and, with no sway, rolls.
    pub(super) fn tilted(&self, base: Point) -> DMat3 {
        facing(self.at, base) * DMat3::from_rotation_y(-self.tilt)
    }
}

/// The same angle within half a turn of zero.
pub fn wrapped(angle: f64) -> f64 {
    (angle + std::f64::consts::PI).rem_euclid(std::f64::consts::TAU) - std::f64::consts::PI
}

fn facing(at: Point, base: Point) -> DMat3 {
    DMat3::from_rotation_z((at - base).xy().to_angle())
}
